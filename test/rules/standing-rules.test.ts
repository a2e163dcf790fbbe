import { expect, test } from "vitest";
import { startAcpBot } from "../e2e/acp-bot.ts";
import { call, startBot } from "../support/bot.ts";

const ASKING = /^✋ <@/;

test("Always allow holds across sessions and restarts, until it is removed", async () => {
  const script = ({ messages }) => (messages.at(-1).role === "tool" ? "Done." : call("exec", { command: "echo hi" }));
  const bot = await startBot({ script });
  const first = await bot.spawn("go");
  await bot.owner.click(await bot.shows(first, ASKING), "Always allow");
  await bot.shows(first, "**success**");
  await bot.restart();
  await bot.spawned("again");

  const list = await bot.run(bot.general, "rules list");
  expect(list).toContain(`by <@${bot.owner.id}>`);
  const id = /`([\da-f]{8})`/.exec(list)[1];
  expect(await bot.run(bot.general, "rules remove", { id })).toContain("Removed the rule for `echo hi`");
  await bot.shows(await bot.spawn("once more"), ASKING);
});

test("rules answer a coding agent, and alwaysAsk wins over them and over a session's grant", async () => {
  const exec = { allow: ["echo"], alwaysAsk: ["echo risky"] };
  const { bot, spawned, exchange } = await startAcpBot({ config: { tools: { exec } } });
  const thread = await spawned("[[run echo one]]");
  await bot.owner.click(await exchange(thread, "[[run printf two]]", ASKING), "Allow for this session");
  await bot.shows(thread, /Ran: two\n-#/);
  await exchange(thread, "[[run printf three]]", /Ran: three\n-#/);
  const guarded = await exchange(thread, "[[run echo risky]]", /^✋ <@.*always asks/s);
  expect(JSON.stringify(guarded)).toContain("Allow once");
  expect(JSON.stringify(guarded)).not.toMatch(/Always allow|Allow for this session/);
});
