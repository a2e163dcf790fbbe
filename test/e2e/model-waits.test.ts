import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { echo, eventually, startBot } from "../support/bot.ts";

const busy = (status, headers) => ({ error: { status, message: "Overloaded", headers } });

/** Twenty minutes in steps of two seconds take 600 polls, which a loaded machine stretches. */
const PATIENCE = 2 * MINUTE;

/** Lets time pass in steps until the thread shows the text. */
async function showsInTime(bot, thread, text, step) {
  // Or a slow start could let the whole outage pass unseen.
  await eventually(() => bot.model.requests.length > 0);
  await eventually(() => {
    bot.clock.advance(step);
    return bot.texts(thread).some((shown) => shown.includes(text));
  }, PATIENCE);
  return bot.shows(thread, text);
}

test.each([
  ["seconds", () => ({ "retry-after": "45" })],
  ["milliseconds", () => ({ "retry-after-ms": "45000" })],
  ["a date", (now) => ({ "retry-after": new Date(now + 46 * SECOND).toUTCString() })],
])("a hint in %s is followed, and the thread says what it waits for", async (_, headers) => {
  const times = [];
  const bot = await startBot({
    script: (request) => (times.push(bot.clock.now()) === 1 ? busy(429, headers(bot.clock.now())) : echo(request)),
  });
  const thread = await bot.spawn("task");
  await bot.shows(thread, /HTTP 429.*Overloaded.*Waiting for its provider, for up to 10m/);
  await showsInTime(bot, thread, "**success**", SECOND);
  expect(times).toHaveLength(2);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(45 * SECOND);
});

test("an outage with no hint is waited out, and given up after models.retryMinutes", async () => {
  let upAt = Date.now() + 3 * MINUTE;
  const bot = await startBot({
    script: (request) => (bot.clock.now() < upAt ? busy(529) : echo(request)),
    config: { models: { retryMinutes: 20 } },
  });
  const thread = await bot.spawn("task");
  // In larger steps, the silence limit could pass while one request is under way.
  const step = 2 * SECOND;
  await showsInTime(bot, thread, "**success**", step);
  expect(bot.texts(thread).filter((text) => text.includes("Waiting for its provider"))).toHaveLength(1);

  upAt = Number.POSITIVE_INFINITY;
  const askedAt = bot.clock.now();
  bot.owner.say(thread, "more");
  const { content } = await showsInTime(bot, thread, "**error**", step);
  expect(content).toMatch(/HTTP 529.*20m \(`models.retryMinutes`\)/);
  expect(bot.clock.now() - askedAt).toBeGreaterThanOrEqual(20 * MINUTE);
}, 180_000);

test("a pause longer than the limit parks the turn", async () => {
  const bot = await startBot({ script: () => busy(429, { "retry-after": "7200" }) });
  expect((await bot.shows(await bot.spawn("task"), "usage limit")).content).toContain("goes on by itself");
  expect(bot.model.requests).toHaveLength(1);
});

test("fallbacks are tried before any wait, and the wait ends with whichever is back first", async () => {
  const pauses = { m: "300", other: "30" };
  const bot = await startBot({
    script: (request) =>
      bot.model.requests.length <= 2 ? busy(429, { "retry-after": pauses[request.model] }) : echo(request),
    config: { agents: { defaults: { model: { primary: "local/m", fallbacks: ["local/other"] } } } },
  });
  const thread = await bot.spawn("task");
  await bot.shows(thread, "Waiting for its provider");
  bot.clock.advance(31 * SECOND);
  await bot.shows(thread, "**success**");
  expect(bot.model.requests.map(({ model }) => model)).toEqual(["m", "other", "other"]);
});

test("a waiting turn holds no slot, and its Stop button works", async () => {
  const bot = await startBot({
    script: (request) => (request.prompt.includes("first") ? busy(429, { "retry-after": "300" }) : echo(request)),
    config: { agents: { defaults: { subagents: { maxConcurrent: 1 } } } },
  });
  const thread = await bot.spawn("first");
  const progress = await showsInTime(bot, thread, "**Waiting for the model's provider**", SECOND / 10);
  await bot.spawned("second");
  await bot.owner.click(progress, "Stop");
  await bot.shows(thread, "Stopped by");
  bot.clock.advance(10 * MINUTE);
  await bot.spawned("third");
  expect(bot.model.requests.filter(({ prompt }) => prompt.includes("first"))).toHaveLength(1);
});
