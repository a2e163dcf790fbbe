import { expect, onTestFinished, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { openWatched } from "../reliability/store.ts";
import { eventually } from "../support/bot.ts";
import { startAcpBot } from "./acp-bot.ts";

test.each([
  ["stop", /^Stopped/],
  ["acp cancel", /^Stopped/],
  ["unfocus", /^Unbound, and stopped the work/],
])("/%s ends an agent that writes on after its turn", async (command, reply) => {
  const { bot, spawned, living, open } = await startAcpBot();
  const thread = await spawned("[[say done]] [[later over chatter]]");
  open("over");
  await bot.shows(thread, "Chatter 2");
  expect(await bot.run(thread, command)).toMatch(reply);
  await eventually(() => living().length === 0);
  const chatter = () => [thread, bot.general].flatMap((id) => bot.texts(id)).filter((text) => /^Chatter/.test(text));
  await eventually(async () => (await bot.run(thread, "stop")).match(/nothing/i) !== null);
  // What it wrote before its end may still be on its way.
  const database = await openWatched(bot.dataDir);
  onTestFinished(() => database.close());
  await eventually(async () => (await database.rowsIn("outbox")) === 0);
  const before = chatter();
  bot.clock.advance(5 * SECOND);
  await bot.run(thread, "session status");
  expect(chatter()).toEqual(before);
});

test("work that begins only after a stop never shows, and the next message is answered", async () => {
  const { bot, spawned, exchange, living, open } = await startAcpBot();
  const thread = await spawned("[[say pear]] [[later stopped chatter]]");
  expect(await bot.run(thread, "stop")).toContain("nothing running");
  open("stopped");
  await eventually(() => living().length === 0);
  await exchange(thread, "[[recall]]", "Recalled: pear");
  expect(bot.texts(thread).join()).not.toContain("Chatter");
});

test.each(["tool", "say"])("an agent that rushes (%s) lets others work, and stops when told", async (word) => {
  const { bot, spawn, called, calls } = await startAcpBot();
  const thread = await spawn(`[[rush ${word} Infinity]]`);
  await called("session/prompt");
  await bot.spawned("hello");
  expect(calls("rushed")).toEqual([]);
  expect(await bot.run(thread, "stop")).toMatch(/^Stopped/);
  await called("rushed");
});
