import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { hurrying, startWatched } from "../reliability/helpers.ts";
import { eventually } from "../support/bot.ts";
import { startProject } from "../support/project.ts";

const isOpening = ({ method, path }) => method === "POST" && path.endsWith("/threads");

/** Refuses new threads for `ms` of the bot's time. `until` can be moved. */
function limitThreads(bot, ms) {
  const limit = { until: bot.clock.now() + ms };
  bot.discord.intercept((request) => {
    const retryAfter = (limit.until - bot.clock.now()) / SECOND;
    return isOpening(request) && retryAfter > 0 ? { status: 429, retryAfter } : undefined;
  });
  return limit;
}

const nthThread = async (bot, nth) => (await hurrying(bot, () => bot.discord.threads()[nth - 1], MINUTE)).id;
const timeIn = (text) => Number(/<t:(\d+):R>/.exec(text)[1]) * SECOND;

test("a spawn says when its thread opens, holds up no other, and needs no token by then", async () => {
  const bot = await startWatched();
  const { until } = limitThreads(bot, 20 * MINUTE);
  const reply = await bot.run(bot.general, "subagents spawn", { task: "patience" });
  expect(Math.abs(timeIn(reply) - until)).toBeLessThan(3 * SECOND);
  await bot.run(bot.general, "subagents spawn", { task: "no thread", thread: false });
  await bot.shows(bot.general, "echo: no thread");

  bot.discord.expireInteractionTokens();
  const thread = await nthThread(bot, 1);
  await bot.shows(thread, "echo: patience");
  expect(bot.discord.threadMembers(thread)).toContain(bot.owner.id);
  expect(bot.discord.requests.filter(isOpening)).toHaveLength(2);
  await bot.idle();
});

test("a waiting spawn outlasts a restart, and says so if its time slips", async () => {
  const bot = await startWatched();
  const limit = limitThreads(bot, 5 * MINUTE);
  await bot.run(bot.general, "subagents spawn", { task: "patience" });
  await bot.restart();
  await eventually(() => bot.discord.requests.filter(isOpening).length === 2);
  // Long enough that the hurried clock cannot pass it during one request.
  limit.until += 120 * MINUTE;
  await hurrying(bot, () => bot.texts(bot.general).some((text) => text.includes("still limits new threads")), MINUTE);
  await bot.shows(await nthThread(bot, 1), "echo: patience");
});

test("a spawn that is killed while it waits opens no thread", async () => {
  const bot = await startWatched();
  limitThreads(bot, 5 * MINUTE);
  await bot.run(bot.general, "subagents spawn", { task: "never mind" });
  expect(await bot.run(bot.general, "subagents kill", { target: "1" })).toContain("Stopped");
  bot.clock.advance(6 * MINUTE);
  await bot.idle();
  expect(bot.discord.threads()).toEqual([]);
});

test("a mention that is edited while its task waits for a thread runs as edited", async () => {
  const { bot } = await startProject({ project: { sandbox: false } });
  limitThreads(bot, 5 * MINUTE);
  const mention = bot.owner.say(bot.general, `${bot.mention} first wording`);
  await bot.shows(bot.general, /<t:\d+:R>/);
  bot.owner.edit(mention, `${bot.mention} second wording`);
  // A channel's events are taken in order.
  bot.owner.say(bot.general, bot.mention);
  await bot.shows(bot.general, "Say what should be done");
  bot.clock.advance(6 * MINUTE);
  await eventually(() => bot.discord.threads().length > 0);
  await bot.shows(mention.id, /echo: .*second wording/s);
});

test("/focus says when the thread opens, and given twice opens one", async () => {
  const bot = await startWatched();
  await bot.spawned("first");
  const { until } = limitThreads(bot, 5 * MINUTE);
  for (const _ of [1, 2]) {
    const reply = await bot.run(bot.general, "focus", { target: "last" });
    expect(Math.abs(timeIn(reply) - until)).toBeLessThan(3 * SECOND);
  }
  bot.clock.advance(6 * MINUTE);
  const thread = await nthThread(bot, 2);
  await eventually(() => bot.discord.threadMembers(thread).includes(bot.owner.id));
  bot.owner.say(thread, "again");
  await bot.shows(thread, "echo: again");
  expect(bot.discord.threads()).toHaveLength(2);
});

test("a waiting /focus outlasts a restart, and is done only once", async () => {
  const bot = await startWatched();
  await bot.spawned("first");
  limitThreads(bot, 5 * MINUTE);
  await bot.run(bot.general, "focus", { target: "last" });
  await bot.restart();
  const thread = await nthThread(bot, 2);
  await eventually(async () => (await bot.database.rowsIn("moves")) === 0);
  await bot.restart();
  bot.owner.say(thread, "again");
  await bot.shows(thread, "echo: again");
  expect(bot.discord.threads()).toHaveLength(2);
});
