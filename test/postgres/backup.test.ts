import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { bobbinIn } from "../backup/cli.ts";
import { startCluster } from "./cluster.ts";
import { postgres } from "./server.ts";

test("the documented steps bring a cluster back, and nothing is answered twice", async () => {
  const cluster = await startCluster({ workers: ["a"] });
  const { bot } = cluster;
  const tool = (name, ...args) => execFileSync(name, args, { cwd: bot.folder });
  const onWorker = (args, DATABASE_URL) =>
    bobbinIn(bot, args, { DATABASE_URL, BOBBIN_DATA_DIR: cluster.dataDirOf("a") });
  const thread = await bot.spawned("first");
  tool("pg_dump", "-Fc", "--schema=bobbin", "-f", "bobbin.dump", cluster.url);
  expect(await onWorker(["backup", "worker.tgz"], cluster.url)).toMatch(/^0 .*pg_dump/s);
  expect(await onWorker(["restore", "worker.tgz"], cluster.url)).toMatch(/^1 .*is running/);
  bot.owner.say(thread, "second");
  await bot.shows(thread, "echo: second");
  await Promise.all(["discord", "a"].map(cluster.kill));

  const DATABASE_URL = await postgres.addDatabase();
  tool("pg_restore", "--no-owner", "-d", DATABASE_URL, "bobbin.dump");
  expect(await onWorker(["restore", "worker.tgz"], DATABASE_URL)).toMatch(/^0 Restored/);
  await Promise.all(["discord", "a"].map((name) => cluster.start(name, { DATABASE_URL })));
  bot.owner.say(thread, "third");
  await bot.shows(thread, "echo: third");
  expect(bot.model.requests.map(({ prompt }) => prompt.split("\n").at(-1))).toEqual(["first", "second", "third"]);
});
