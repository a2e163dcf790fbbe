import { expect, test } from "vitest";
import { ASKING, gistOf, shellModel } from "../audit/trail.ts";
import { BOBBIN, runToEnd } from "../cli/command.ts";
import { startCluster } from "./cluster.ts";

test("the bot and a worker that was away write one trail, which bobbin audit reads beside them", async () => {
  const cluster = await startCluster({ script: shellModel, workers: ["a"] });
  const { bot } = cluster;
  const thread = await bot.spawn("$ echo hi");
  const asking = await bot.shows(thread, ASKING);
  await cluster.kill("a");
  await bot.owner.click(asking, "Allow once");
  await cluster.start("a");
  await bot.shows(thread, "**success**");
  await bot.run(thread, "stop");

  const env = { ...bot.env, DATABASE_URL: cluster.url };
  const { text } = await runToEnd([...BOBBIN, "audit", "--json"], { cwd: bot.folder, env });
  const entries = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries.map(gistOf)).toEqual([
    "spawned",
    "approved | echo hi",
    "ran | echo hi | answer",
    "command | /stop | done",
  ]);
  expect(await bot.run(thread, "audit", { since: "1h" })).toMatch(/\/stop.* ran .* approved .* spawned /s);
});
