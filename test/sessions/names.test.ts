import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";

test("a whole name finds its session, unless another has it too or it is a place in the list", async () => {
  const bot = await startBot();
  for (const [task, label] of [
    ["apple", "2"],
    ["pear", "last"],
    ["plum", "Deploy"],
    ["quince", "Deploy docs"],
    ["fig", "twin"],
    ["date", "twin"],
  ])
    await bot.spawned(task, { label });
  const info = (target) => bot.run(bot.general, "subagents info", { target });
  expect(await info(" deploy ")).toContain("plum");
  expect(await info("deploy d")).toContain("quince");
  expect(await info("twin")).toContain("fits 2 sessions");
  expect(await info("2")).toContain("fig");
  expect(await info("last")).toMatch(/Task.*date/);
});
