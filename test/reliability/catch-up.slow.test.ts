import { PermissionFlagsBits } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { eventually, gate } from "../support/bot.ts";
import { echoed, letTimePass, numbered, slowEcho, startWatched } from "./helpers.ts";

test("what was written during downtime is answered once and in order, wherever it was written", async () => {
  const bot = await startWatched();
  const { discord, owner, general } = bot;
  const [long, archived] = [await bot.spawned("long"), await bot.spawned("archived")];
  const hidden = await bot.spawned(
    "hidden",
    {},
    { at: discord.addThread({ parentId: general, name: "p", private: true }) },
  );
  await bot.stop();

  const many = numbered(210);
  for (const text of many) owner.say(long, text);
  const stranger = discord.addPerson("stranger");
  stranger.say(long, "let me in");
  for (const thread of [archived, hidden]) {
    owner.say(thread, "before the archive");
    discord.archiveThread(thread);
  }
  owner.say(general, "not for the bot");
  owner.say(general, `${bot.mention} in the channel`);
  owner.say(owner.dm(), "in a DM");

  await bot.start();
  await bot.shows(long, stranger.id);
  for (const [channel, text] of [
    [long, "m210"],
    [archived, "before"],
    [hidden, "before"],
    [general, "channel"],
    [owner.dm(), "DM"],
  ]) {
    await bot.shows(channel, text);
  }
  await bot.idle();
  await bot.restart();
  for (const channel of [long, archived, hidden, owner.dm()]) owner.say(channel, "last");
  owner.say(general, `${bot.mention} last`);
  for (const channel of [long, archived, hidden, general, owner.dm()]) await bot.shows(channel, "echo: last");

  expect(echoed(bot, long)).toEqual(["long", ...many, "last"]);
  expect(echoed(bot, archived)).toEqual(["archived", "before the archive", "last"]);
  expect(echoed(bot, hidden)).toEqual(["hidden", "before the archive", "last"]);
  expect(echoed(bot, general)).toEqual(["in the channel", "last"]);
  expect(echoed(bot, owner.dm())).toEqual(["in a DM", "last"]);
  expect(bot.model.requests.map(({ raw }) => raw).join()).not.toContain("let me in");
});

test("the very first start outwaits a failing API and gateway, and answers what was written before its login", async () => {
  const bot = await startWatched({ start: false });
  const { discord, owner, general } = bot;
  let failures = 2;
  discord.intercept(() => (failures-- > 0 ? { status: 502 } : undefined));
  discord.pauseGateway();
  const started = bot.start();
  owner.say(general, `${bot.mention} early`);
  await eventually(() => bot.logs.some(({ msg }) => msg.includes("gateway connection failed")));
  discord.resumeGateway();
  await started;

  owner.say(general, `${bot.mention} late`);
  await bot.shows(general, "late");
  expect(echoed(bot, general)).toEqual(["early", "late"]);
});

test("a gap in the gateway loses nothing, resumed or not, and a repeated event runs once", async () => {
  const bot = await startWatched();
  const { discord, owner } = bot;
  discord.repeatEvents(true);
  const thread = await bot.spawned("task");
  for (const [resumable, text] of [
    [true, "resumed"],
    [false, "identified"],
  ]) {
    discord.disconnect({ resumable });
    owner.say(thread, `${text} in the gap`);
    await discord.online(25_000);
    owner.say(thread, `${text} after it`);
    await bot.shows(thread, `${text} after it`);
  }
  expect(discord.gateway).toMatchObject({ resumeCount: 1, identifyCount: 2 });
  expect(discord.threads()).toHaveLength(1);
  expect(echoed(bot, thread)).toEqual([
    "task",
    "resumed in the gap",
    "resumed after it",
    "identified in the gap",
    "identified after it",
  ]);
});

test("a message that reopens an archived thread does not overtake one from the downtime", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("task");
  await bot.stop();
  bot.owner.say(thread, "first");
  bot.discord.archiveThread(thread);
  const listing = gate();
  bot.discord.intercept(({ path }) => (path.includes("/archived/") ? listing.opened : undefined));
  await bot.start();
  bot.owner.say(thread, "second");
  await bot.shows(thread, "second");
  listing.open();
  expect(echoed(bot, thread)).toEqual(["task", "first", "second"]);
});

test("what was written while a thread was unbound is not taken for news after a restart", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("task");
  await bot.run(thread, "unfocus");
  bot.owner.say(thread, "among ourselves");
  await bot.run(thread, "focus", { target: "last" });
  await bot.restart();
  bot.owner.say(thread, "for the agent");
  await bot.shows(thread, "for the agent");
  expect(echoed(bot, thread)).toEqual(["task", "for the agent"]);
});

test("after a quiet month, a restart does not answer the last message again", async () => {
  const bot = await startWatched();
  const dm = bot.owner.dm();
  bot.owner.say(dm, "long ago");
  await bot.shows(dm, "long ago");
  await bot.idle();
  await bot.stop();
  letTimePass(31 * DAY);
  await bot.start();
  bot.owner.say(dm, "today");
  await bot.shows(dm, "today");
  expect(echoed(bot, dm)).toEqual(["long ago", "today"]);
});

test("a thread is told when its history cannot be read, and is caught up when it comes back into view", async () => {
  const bot = await startWatched();
  const { discord, owner, general } = bot;
  const thread = await bot.spawned("task");
  discord.denyBot(general, PermissionFlagsBits.ViewChannel);
  owner.say(thread, "unseen");
  discord.allowBot(general, PermissionFlagsBits.ViewChannel);
  await bot.shows(thread, "echo: unseen");

  await bot.idle();
  await bot.stop();
  discord.denyBot(general, PermissionFlagsBits.ReadMessageHistory);
  owner.say(thread, "unreadable");
  await bot.start();
  await bot.shows(thread, /Read Message History.*send any unanswered message again/);
});

test("a message that was queued at a crash loses its hourglass, though its turn comes before the login", async () => {
  const { script, finish } = slowEcho();
  const bot = await startWatched({ script });
  const thread = await bot.spawn("slow");
  const queued = bot.owner.say(thread, "queued");
  await eventually(() => queued.reactions?.length === 1);
  await bot.stop();

  finish();
  bot.discord.intercept(async () => {
    const isRunning = () => Boolean(bot.model.requests.at(-1)?.prompt.includes("queued"));
    // A start waits this long to learn of edits.
    if (!isRunning()) bot.clock.advance(10_000);
    await eventually(isRunning);
  });
  await bot.start();
  await bot.shows(thread, "echo: queued");
  await eventually(() => !queued.reactions?.length);
});
