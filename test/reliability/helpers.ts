import { onTestFinished, vi } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";
import { openWatched } from "./store.ts";

/** Every message that a channel shows an `echo` of, in order. */
export const echoed = (bot, channelId) =>
  bot.texts(channelId).flatMap((text) => /echo: (.*)/.exec(text)?.[1].split(" | ") ?? []);

export const numbered = (count, prefix = "m") => Array.from({ length: count }, (_, index) => `${prefix}${index + 1}`);

export const isSendTo = (channelId) => (request) =>
  request.method === "POST" && request.path === `/channels/${channelId}/messages`;

/** Waits for `check` while the bot's clock runs fast, so that its retries come at once. */
export function hurrying(bot, check, step = 15 * SECOND) {
  return eventually(async () => {
    const value = await check();
    if (!value) bot.clock.advance(step);
    return value ?? false;
  }, 25_000);
}

/** Echoes, but streams only its opening to a message with "slow" in it until `finish` is called. */
export function slowEcho() {
  const { opened, open } = gate();
  async function* stream(answer) {
    yield "One moment.\n";
    await opened;
    yield answer;
  }
  const script = (request) => (request.prompt.includes("slow") ? { text: stream(echo(request)) } : echo(request));
  return { script, finish: open };
}

/** A bot whose `database` a test can look into, and whose `idle()` waits until it has no work left. */
export async function startWatched({ around, ...options } = {}) {
  const bot = await startBot({ ...options, start: false });
  const start = bot.start.bind(bot);
  const openDatabase = async (dataDir) => {
    bot.database = await openWatched(dataDir, around);
    return bot.database;
  };
  bot.start = () => start({ openDatabase });
  bot.idle = () => eventually(async () => !(await bot.database.hasOpenWork()), 25_000);
  if (options.start !== false) await bot.start();
  return bot;
}

/** Moves the date of the bot, its store and Discord together. Timers keep real time. */
export function letTimePass(ms) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}
