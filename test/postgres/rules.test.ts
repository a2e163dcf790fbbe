import { test } from "vitest";
import { call } from "../support/bot.ts";
import { startCluster } from "./cluster.ts";

const ASKING = /^✋ <@/;

test("a rule that the front stores answers for a worker, through a crash of both, until it is removed", async () => {
  const script = ({ messages }) => (messages.at(-1).role === "tool" ? "Done." : call("exec", { command: "echo hi" }));
  const cluster = await startCluster({ script, workers: ["a"] });
  const { bot } = cluster;
  const first = await bot.spawn("go");
  await bot.owner.click(await bot.shows(first, ASKING), "Always allow");
  await bot.shows(first, "**success**");
  await Promise.all(["discord", "a"].map((name) => cluster.kill(name).then(() => cluster.start(name))));
  await bot.spawned("again");

  const [, id] = /`([\da-f]{8})`/.exec(await bot.run(bot.general, "rules list"));
  await bot.run(bot.general, "rules remove", { id });
  await bot.shows(await bot.spawn("once more"), ASKING);
});
