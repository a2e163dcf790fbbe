import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { eventually } from "../support/bot.ts";
import { FORMATS, noteTaker, startProviderBot } from "../support/providers/provider-bot.ts";

const cut = { text: "The answer is", cut: true };

/** Pushes the clock past each wait between tries, until the run's announce is there. */
function announceIn(bot, thread) {
  return eventually(() => {
    const announce = bot.texts(thread).find((text) => /\*\*(success|error)\*\*/.test(text));
    if (!announce) bot.clock.advance(SECOND);
    return announce ?? false;
  });
}

test.each(FORMATS)("$id: a stream that closes without its last event is tried again", async (format) => {
  const replies = [cut, "The answer is 42."];
  const { bot, providers } = await startProviderBot([format], { script: () => replies.shift() });
  const thread = await bot.spawn("what is the answer?");
  expect(await announceIn(bot, thread)).toContain("**success**");
  expect(
    bot
      .texts(thread)
      .join("\n")
      .match(/The answer is.*/g),
  ).toEqual(["The answer is 42."]);
  const [first, second] = providers[format.id].requests;
  expect(second.body).toEqual(first.body);
});

test.each(FORMATS)("$id: a stream that always closes early is no success", async (format) => {
  const { bot } = await startProviderBot([format], { script: () => cut });
  expect(await announceIn(bot, await bot.spawn("what is the answer?"))).toContain("**error**");
});

test("one conversation goes from each provider to each other, with parallel calls at every stop", async () => {
  const { bot, providers } = await startProviderBot(FORMATS);
  const thread = await bot.spawned("two notes on sheep");
  // From the first, this walk takes each of the twelve ordered pairs once.
  for (const [stop, index] of [1, 0, 2, 0, 3, 1, 2, 1, 3, 2, 3, 0].entries()) {
    const { id, models } = FORMATS[index];
    await bot.run(thread, "session model", { value: `${id}/${models[0]}` });
    bot.owner.say(thread, `two notes on stop${stop}`);
    await bot.shows(thread, `Wrote 2 notes on stop${stop}.`);
    expect(providers[id].requests.at(-1).prompt).toContain(`stop${stop}`);
  }
});

const FALLBACKS = [...FORMATS.map(({ id, models }) => `${id}/${models[1]}`), "anthropic/claude-haiku-4-5"];

test.each(FALLBACKS)("%s takes over between another model's calls and its answer", async (fallback) => {
  const gone = { error: { status: 404, body: { error: { message: "The model is gone." } } } };
  const script = (request) => (request.model === "gpt-5.5" && request.results.length > 0 ? gone : noteTaker(request));
  const defaults = { model: { primary: "openai/gpt-5.5", fallbacks: [fallback] } };
  const { bot } = await startProviderBot(FORMATS, { script, defaults });
  const thread = await bot.spawned("two notes on sheep", { thinking: "low" });
  expect(bot.texts(thread).join("\n")).toMatch(/takes this turn.*Wrote 2 notes on sheep/s);
});
