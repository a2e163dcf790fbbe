import { expect, test } from "vitest";
import { startAcpBot } from "./acp-bot.ts";

const LOG = { name: "build.log", data: "linker failed" };

test("/acp spawn gives its file to the agent, and needs a task for it", async () => {
  const { bot, spawned } = await startAcpBot();
  expect(await bot.run(bot.general, "acp spawn", { file: LOG })).toContain("goes with a `task`");
  await bot.shows(await spawned("why?", { file: LOG }), /File saved at .*build\.log.*linker failed/s);
});

test("a reply brings the files of the message that it answers, to either runtime", async () => {
  const { bot, spawned } = await startAcpBot();
  const { id } = bot.owner.say(bot.general, "", { files: [LOG] });
  bot.owner.say(bot.general, `${bot.mention} why?`, { replyTo: id });
  await bot.shows(bot.general, "linker failed");

  const thread = await spawned("hello");
  const aside = bot.owner.say(thread, `<@${bot.owner.id}> look`, { files: [LOG] });
  bot.owner.say(thread, "why?", { replyTo: aside.id });
  await bot.shows(thread, "linker failed");
});
