import { expect, test } from "vitest";
import { RateLimit } from "../../src/discord/rate-limit.ts";
import { MAX_WAITING } from "../../src/host/queue/inbox.ts";
import { eventually, gate, wordsOf } from "../support/bot.ts";
import { TestClock } from "../support/clock.ts";
import { numbered, startWatched } from "./helpers.ts";

const heardBy = (bot) => bot.model.requests.flatMap(({ prompt }) => wordsOf(prompt));

test("a thread keeps 1,000 waiting messages, a person may send 1,200 a minute, and the rest is refused once", async () => {
  const busy = gate();
  const bot = await startWatched({ script: () => busy.opened.then(() => "Noted.") });
  const thread = await bot.spawn("task");
  const written = numbered(1250);
  const sentAt = Date.now();
  for (const text of written) bot.owner.say(thread, text);
  await eventually(async () => (await bot.database.rowsIn("seen")) === written.length - (MAX_WAITING - 1), 100_000);
  await bot.shows(thread, /1,?000 messages are waiting already.*\/stop/);
  await bot.shows(thread, /over 1,?200 messages and commands in a minute/);
  bot.clock.advance(sentAt - Date.now());
  expect(await bot.run(thread, "tasks")).toContain("wait a minute");
  // The notice about a full thread comes once in each minute of the clock.
  expect(bot.texts(thread).length).toBeLessThanOrEqual(4);

  busy.open();
  await bot.idle();
  expect(heardBy(bot)).toEqual(["task", ...written.slice(0, MAX_WAITING - 1)]);
});

test("600 commands in a minute from one person are all answered", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("task");
  for (let given = 0; given < 600; given += 10) {
    const replies = await Promise.all(numbered(10).map(() => bot.run(thread, "session queue")));
    for (const reply of replies) expect(reply).toContain("collect");
  }
});

test("three minutes' worth of messages that arrive at once are no burst", () => {
  const limit = new RateLimit(new TestClock());
  const start = Date.now();
  const excesses = Array.from({ length: 1800 }, (_, index) => limit.excess("person", start + index * 100));
  expect(Math.max(...excesses)).toBe(0);
});
