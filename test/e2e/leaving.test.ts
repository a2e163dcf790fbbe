import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";

test("`mode: run` says that it unbinds, and Resume brings the session back", async () => {
  const bot = await startBot();
  const thread = await bot.spawned("once", { mode: "run" });
  await bot.owner.click(await bot.shows(thread, "unbound: its run is over"), "Resume");
  bot.owner.say(thread, "more");
  await bot.shows(thread, "echo: more");
  expect(bot.model.requests.at(-1).raw).toContain("once");
});

test("a second spawn in a DM, or a /focus, says which session left and how to return", async () => {
  const bot = await startBot();
  const dm = bot.owner.dm();
  for (const [index, task] of ["alpha", "beta"].entries()) {
    await bot.run(dm, "subagents spawn", { task });
    await bot.shows(dm, "**success**", index + 1);
  }
  const { content } = await bot.shows(dm, "`alpha` has left this DM");
  expect(await bot.run(dm, "focus", { target: /target:(\w+)/.exec(content)[1] })).toContain("**alpha**");
  await bot.shows(dm, "`beta` has left this DM");
});
