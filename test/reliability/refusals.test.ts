import { PermissionFlagsBits as Permission } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";
import { echoed, hurrying, isSendTo, startWatched } from "./helpers.ts";

const failing = (bot, applies, fault) => bot.discord.intercept((request) => (applies(request) ? fault : undefined));
const triesOf = (bot, applies) => bot.discord.requests.filter(applies).length;
const isHistoryOf = (id) => (request) => request.method === "GET" && request.path === `/channels/${id}/messages`;
const hasText = (bot, id, text) => bot.texts(id).some((shown) => shown.includes(text));

/** Waits until the answer's post has been tried. Hurrying before that would time the model out. */
async function answerTried(bot, thread, text) {
  bot.owner.say(thread, text);
  await eventually(() => triesOf(bot, ({ body }) => body?.content?.includes(`echo: ${text}`)) > 0);
}

const PASSING = [
  ["40004", { status: 400, code: 40004 }],
  ["a page from the edge", "blocked-at-edge"],
  ["a code that no list has", { status: 403, code: 999999 }],
];

test.each(PASSING)("an answer that meets %s goes out afterwards", async (_, fault) => {
  const bot = await startWatched();
  const thread = await bot.spawned("first");
  await bot.idle();
  const recover = failing(bot, isSendTo(thread), fault);
  await answerTried(bot, thread, "second");
  await hurrying(bot, () => triesOf(bot, (request) => isSendTo(thread)(request) && request.status >= 400) >= 4);
  recover();
  await hurrying(bot, () => echoed(bot, thread).includes("second"));
  expect(echoed(bot, thread)).toEqual(["first", "second"]);
});

test("a thread whose posts stay refused is named in its parent, and keeps its answer", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("first");
  await bot.idle();
  const recover = failing(bot, isSendTo(thread), "blocked-at-edge");
  await answerTried(bot, thread, "second");
  await hurrying(bot, () => hasText(bot, bot.general, `cannot post in <#${thread}> (\`HTTP 403\`)`), MINUTE);
  recover();
  await hurrying(bot, () => echoed(bot, thread).includes("second"), MINUTE);
});

test("one answer that the edge never lets through does not block its thread", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("first");
  failing(bot, ({ body }) => body?.content?.includes("poison"), "blocked-at-edge");
  await answerTried(bot, thread, "poison");
  await hurrying(bot, () => hasText(bot, thread, "could not be shown here (`HTTP 403`)"), MINUTE);
  bot.owner.say(thread, "next");
  await bot.shows(thread, "echo: next");
});

test("missed messages wait while their history is refused, and the thread is told", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("first");
  await bot.idle();
  await bot.stop();
  bot.owner.say(thread, "missed");
  const recover = failing(bot, isHistoryOf(thread), "blocked-at-edge");
  await bot.start();
  bot.owner.say(thread, "later");
  await hurrying(bot, () => hasText(bot, thread, "does not let Bobbin read"));
  recover();
  await hurrying(bot, () => echoed(bot, thread).includes("later"), 2 * SECOND);
  expect(echoed(bot, thread)).toEqual(["first", "missed", "later"]);
});

test("a start waits for the edge to let it in", async () => {
  const bot = await startBot({ start: false });
  const faults = ["blocked-at-edge"];
  bot.discord.intercept(() => faults.shift());
  await bot.start();
  await bot.spawned();
});

test("however many requests are refused, their retries stay under Discord's limit", async () => {
  const { Retries } = await import("../../src/discord/failures.ts");
  const timers = [];
  let now = 0;
  const clock = {
    monotonic: () => now,
    after(ms, callback) {
      timers.push({ time: now + ms, callback });
      return () => undefined;
    },
  };
  const retries = new Retries(clock, new AbortController().signal);
  const times = [];
  const waits = Array.from({ length: 9 }, () => retries.wait("barred", 20).then(() => times.push(now)));
  while (timers.length > 0) {
    const [next] = timers.sort((a, b) => a.time - b.time).splice(0, 1);
    now = next.time;
    next.callback();
    await new Promise(setImmediate);
  }
  await Promise.all(waits);
  expect(times).toEqual(waits.map((_, index) => MINUTE + index * 250));
});

/** A bot that streams a word every few milliseconds to a message with "stream" in it, until `finish` is called. */
async function startStreaming() {
  let end = gate();
  let words = 0;
  async function* stream(opened) {
    const tick = () => new Promise((resolve) => setTimeout(resolve, 10, true));
    while (await Promise.race([opened, tick()])) yield `word${words++} `;
    yield "The end.";
  }
  const script = (request) => (request.prompt.includes("stream") ? { text: stream(end.opened) } : echo(request));
  const bot = await startWatched({ script });
  const thread = await bot.spawned("first");
  await bot.idle();
  const finish = () => {
    end.open();
    end = gate();
  };
  const streamOn = () => {
    const goal = words + 25;
    return hurrying(bot, () => words > goal, 2 * SECOND);
  };
  return { bot, thread, finish, streamOn };
}

const isRefused = ({ status }) => status === 403;

test("drafts, typing and reactions stop after a 403, and come back once a post has gone out", async () => {
  const { bot, thread, finish, streamOn } = await startStreaming();
  const recover = failing(bot, ({ path }) => path.startsWith(`/channels/${thread}/`), { status: 403, code: 50013 });
  bot.owner.say(thread, "stream");
  await streamOn();
  const refused = triesOf(bot, isRefused);
  expect(refused).toBeGreaterThan(0);
  bot.owner.say(thread, "queued");
  await streamOn();
  expect(triesOf(bot, isRefused)).toBe(refused);

  recover();
  finish();
  await bot.shows(thread, "echo: queued");
  bot.owner.say(thread, "stream again");
  await hurrying(bot, () => bot.texts(thread).at(-1).includes("word"), 2 * SECOND);
  finish();
});

test("without Add Reactions, one reaction is tried, and drafts go on", async () => {
  const { bot, thread, finish, streamOn } = await startStreaming();
  bot.discord.denyBot(bot.general, Permission.AddReactions);
  bot.owner.say(thread, "stream");
  await streamOn();
  for (const text of ["one", "two", "three"]) bot.owner.say(thread, text);
  await eventually(() => triesOf(bot, isRefused) > 0);
  const draft = bot.texts(thread).at(-1);
  await streamOn();
  expect(triesOf(bot, isRefused)).toBe(1);
  expect(bot.texts(thread).at(-1)).not.toBe(draft);
  finish();
});
