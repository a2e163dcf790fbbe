import { PermissionFlagsBits } from "discord.js";
import { expect, test } from "vitest";
import { call, eventually, startBot } from "../support/bot.ts";

const script = ({ last }) => (last.role === "tool" ? `tool said: ${last.text}` : call("exec", { command: "echo hi" }));
const heardOfLapse = (bot) => eventually(() => bot.model.requests.some(({ last }) => last.text.includes("lapsed")));

async function asking({ isPrivate } = {}) {
  const bot = await startBot({ script });
  const at = isPrivate ? bot.discord.addThread({ parentId: bot.general, name: "secret", private: true }) : bot.general;
  const thread = await bot.spawn("greet", {}, { at });
  await bot.shows(thread, "echo hi\n```");
  return { bot, thread, at };
}

test.each([
  ["deleteChannel", "running"],
  ["lockThread", "running"],
  ["deleteChannel", "down"],
  ["lockThread", "down"],
])("after %s while Bobbin is %s, an approval moves to the parent channel", async (close, state) => {
  const { bot, thread } = await asking();
  if (state === "down") await bot.stop();
  bot.discord[close](thread);
  if (state === "down") await bot.start();
  await bot.owner.click(await bot.shows(bot.general, /^✋.*Asked by greet/s), "Deny");
  await bot.shows(bot.general, "tool said:");
  expect(bot.posts(bot.general).filter(({ content }) => content.includes("echo hi\n```"))).toMatchObject([
    { content: expect.stringContaining("Denied by"), components: [] },
  ]);
});

test("a moved approval loses its buttons when its turn is stopped", async () => {
  const { bot, thread } = await asking();
  bot.discord.lockThread(thread);
  await bot.shows(bot.general, /^✋.*echo hi/s);
  await bot.run(bot.general, "subagents kill", { target: "last" });
  expect(await bot.shows(bot.general, "has lapsed")).toMatchObject({ components: [] });
});

test.each(["deleteChannel", "lockThread"])(
  "after %s, a private thread's approval ends, the thread that it came from is told, and nothing leaves",
  async (close) => {
    const { bot, thread, at } = await asking({ isPrivate: true });
    bot.discord[close](thread);
    await bot.shows(at, `An approval has lapsed, as nobody could answer it in <#${thread}>`);
    await heardOfLapse(bot);
    await bot.running.stop(500);
    expect(bot.texts(bot.general)).toEqual([]);
  },
);

test("an approval ends where the parent channel cannot take it", async () => {
  const { bot, thread } = await asking();
  bot.discord.denyBot(bot.general, PermissionFlagsBits.SendMessages);
  bot.discord.deleteChannel(thread);
  await heardOfLapse(bot);
});
