import { expect, onTestFinished, test, vi } from "vitest";
import { HOUR, SECOND } from "../../src/base/clock.ts";
import { Unreachable } from "../../src/base/errors.ts";
import { sleep } from "../../src/base/waiting.ts";
import { RateLimit } from "../../src/discord/rate-limit.ts";
import { Scheduler } from "../../src/features/schedules/scheduler.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";
import { TestClock } from "../support/clock.ts";
import { echoed } from "./helpers.ts";

test("a wait is no longer for a step back, and no shorter for a step forward", async () => {
  const clock = new TestClock();
  const { signal } = new AbortController();
  let isOver = false;
  const waiting = sleep(clock, 60 * SECOND, signal).then(() => (isOver = true));
  clock.step(HOUR);
  await sleep(clock, 5, signal);
  expect(isOver).toBe(false);
  clock.step(-2 * HOUR);
  clock.advance(60 * SECOND);
  await waiting;
});

test("a draft goes on after a step back", async () => {
  const [stepped, seen] = [gate(), gate()];
  async function* stream() {
    yield "First part.\n";
    await stepped.opened;
    yield "Second part.\n";
    await seen.opened;
  }
  const bot = await startBot({ script: () => ({ text: stream() }) });
  const thread = await bot.spawn("write");
  await bot.shows(thread, "First part.");
  bot.clock.step(-HOUR);
  stepped.open();
  await bot.shows(thread, "Second part.");
  seen.open();
});

test.each([
  ["after other messages", (bot) => bot.spawned()],
  ["as the first message", () => undefined],
])("a mention during a restart is answered %s, though the first start was an hour ahead", async (_, use) => {
  const bot = await startBot({ start: false });
  bot.clock.step(HOUR);
  await bot.start({ startedAt: bot.clock.now() });
  await use(bot);
  await bot.stop();
  bot.clock.step(-HOUR);
  await bot.owner.say(bot.general, `${bot.mention} missed`);
  await bot.start();
  await eventually(() => bot.model.requests.some(({ prompt }) => prompt.includes("missed")));
});

test("waiting messages keep their order across restarts with a step back between them", async () => {
  const { opened, open } = gate();
  const script = async (request) => {
    if (request.prompt.includes("m1")) await opened;
    return echo(request);
  };
  const bot = await startBot({ script });
  const thread = await bot.spawned();
  const stored = async (text) => {
    const { id } = await bot.owner.say(thread, text);
    await eventually(() => bot.discord.requests.some(({ method, path }) => method === "PUT" && path.includes(id)));
  };
  await bot.owner.say(thread, "m1");
  await eventually(() => bot.model.requests.some(({ prompt }) => prompt.includes("m1")));
  await stored("m2");
  await bot.stop();
  // Only the bot's own numbers step back: the stand-in's ids never fall.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - HOUR, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  await bot.start();
  await stored("m3");
  await bot.restart();
  open();
  await eventually(() => echoed(bot, thread).length === 4);
  expect(echoed(bot, thread).slice(1)).toEqual(["m1", "m2", "m3"]);
});

test("a step neither lifts nor prolongs a person's rate limit", () => {
  const clock = new TestClock();
  const limit = new RateLimit(clock);
  for (let sent = 0; sent < 1200; sent++) limit.excess("person", Date.now());
  clock.step(-HOUR);
  expect(limit.excess("person")).toBe(1);
  clock.advance(60 * SECOND);
  expect(limit.excess("person")).toBe(0);
});

test("a schedule that could not start is tried again in ten seconds, after a step back", async () => {
  const clock = new TestClock();
  const store = { schedules: { save: vi.fn(), remove: vi.fn() } };
  const log = { warn: vi.fn() };
  // The first thing that a firing asks.
  const isDeleted = vi.fn().mockRejectedValueOnce(new Unreachable("Not connected.")).mockResolvedValue(true);
  const scheduler = new Scheduler({ clock, store, log, threads: { isDeleted } });
  await scheduler.add({ id: "once", task: "tidy up", place: { channelId: "1" }, nextAt: clock.now() });
  scheduler.start();
  onTestFinished(() => scheduler.stop());
  await eventually(() => expect(log.warn).toHaveBeenCalled());
  clock.step(-HOUR);
  clock.advance(10 * SECOND);
  await eventually(() => expect(isDeleted).toHaveBeenCalledTimes(2));
});
