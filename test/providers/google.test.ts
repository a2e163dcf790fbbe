import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { eventually } from "../support/bot.ts";
import { google } from "../support/providers/google.ts";
import { startProviderBot } from "../support/providers/provider-bot.ts";

test("the results of parallel calls go back in one message, after their signature", async () => {
  const { bot, providers } = await startProviderBot([google]);
  await bot.shows(await bot.spawned("two notes on sheep"), "Wrote 2 notes on sheep");
  const { contents } = providers.google.requests.at(-1).body;
  expect(contents.map(({ parts }) => parts.length)).toEqual([1, 2, 2]);
  expect(contents[1].parts[0].thoughtSignature).toMatch(/^[\da-f]{64}$/);
});

test("a 429 is waited out for as long as its body says", async () => {
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "47s" }];
  const error = { code: 429, message: "You exceeded your current quota.", status: "RESOURCE_EXHAUSTED", details };
  const askedAt = [];
  const script = () => (askedAt.push(bot.clock.now()) === 1 ? { error: { status: 429, body: { error } } } : "At last.");
  const { bot } = await startProviderBot([google], { script });
  const thread = await bot.spawn("hello");
  await eventually(() => {
    bot.clock.advance(SECOND);
    return askedAt.length > 1;
  });
  await bot.shows(thread, "**success**");
  expect(askedAt).toHaveLength(2);
  expect(askedAt[1] - askedAt[0]).toBeGreaterThanOrEqual(47 * SECOND);
});
