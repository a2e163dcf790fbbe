import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";

test("a spawn opens a thread that holds the intro, the answer and one announce", async () => {
  const bot = await startBot();
  const thread = await bot.spawned("count the sheep");

  const [intro, answer, announce, ...rest] = bot.posts(thread);
  expect(intro.content).toMatch(
    /Task:\*\* count the sheep\n.*`main` · `local\/m`\n.*workspace`\n.*idle 24h, max-age off/,
  );
  expect(answer.content).toBe("echo: count the sheep");
  expect(announce.content).toMatch(/\*\*success\*\*.*\n-# subagent · .*tokens in.*\$.*\/subagents log/);
  expect(announce.pinged).toEqual([bot.owner.id]);
  expect(rest).toEqual([]);
  expect(bot.texts(bot.general)).toEqual([]);
  expect(bot.discord.channel(thread).name).toBe("count the sheep");
  expect(bot.discord.threadMembers(thread)).toContain(bot.owner.id);

  const [request] = bot.model.requests;
  expect(request.messages).toEqual([{ role: "user", text: "[Subagent Task]\ncount the sheep" }]);
  expect(request.system).not.toContain("sheep");
});

test("follow-ups reach the same session, also after a restart", async () => {
  const bot = await startBot();
  const thread = await bot.spawned("first");
  bot.owner.say(thread, "second");
  const answer = await bot.shows(thread, "echo: second");
  expect(answer.content).toMatch(/^echo: second\n-# [\d.]+s · \$[\d.]+$/);
  expect(answer.pinged).toEqual([]);

  await bot.restart();
  bot.owner.say(thread, "third");
  await bot.shows(thread, "echo: third");
  expect(bot.model.requests.at(-1).messages.map(({ text }) => text.split("\n").at(-1))).toEqual([
    "first",
    "echo: first",
    "second",
    "echo: second",
    "third",
  ]);
  expect(bot.texts(thread)).toHaveLength(5);
});
