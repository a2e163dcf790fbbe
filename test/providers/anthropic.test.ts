import { expect, test } from "vitest";
import { SECOND } from "../../src/base/clock.ts";
import { eventually } from "../support/bot.ts";
import { anthropic } from "../support/providers/anthropic.ts";
import { noteTaker, startProviderBot } from "../support/providers/provider-bot.ts";

const thoughtsIn = ({ body }) =>
  body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "thinking");

async function afterOneReply(options) {
  const { bot, providers } = await startProviderBot([anthropic], options);
  bot.owner.say(bot.general, `${bot.mention} two notes on hens`);
  await bot.shows(bot.general, "Wrote 2 notes on hens");
  return { bot, requests: providers.anthropic.requests };
}

test("a fork leaves out its parent's thinking, and keeps its own", async () => {
  const { bot, requests } = await afterOneReply();
  const thread = await bot.spawned("two notes on sheep");
  bot.owner.say(thread, "and the goats");
  await bot.shows(thread, "echo: and the goats");

  expect(JSON.stringify(requests.at(-1).body.messages)).toContain("Wrote 2 notes on hens");
  expect(requests.map((request) => thoughtsIn(request).length)).toEqual([0, 1, 0, 1, 2]);
});

test("thinking is kept over a restart, until the tools change", async () => {
  const { bot, providers } = await startProviderBot([anthropic]);
  const { baseUrl, requests } = providers.anthropic;
  const thread = await bot.spawned("two notes on sheep");
  await bot.restart();
  bot.owner.say(thread, "same tools");
  await bot.shows(thread, "echo: same tools");
  expect(thoughtsIn(requests.at(-1))).toHaveLength(2);

  bot.configure({
    models: { providers: { anthropic: { baseUrl } } },
    agents: { defaults: { model: undefined } },
    tools: { deny: ["exec"] },
  });
  await bot.restart();
  bot.owner.say(thread, "fewer tools");
  await bot.shows(thread, "echo: fewer tools");
  expect(thoughtsIn(requests.at(-1))).toEqual([]);
});

test.each([
  ["claude-sonnet-5-5", "off", { type: "between_tools" }],
  ["claude-haiku-4-5", "off", { type: "disabled" }],
  ["claude-haiku-4-5", "low", { type: "enabled", budget_tokens: expect.any(Number) }],
])("a fork on %s with thinking %s keeps that setting", async (model, thinking, sent) => {
  const { bot, requests } = await afterOneReply();
  await bot.spawned("two notes on sheep", { model: `anthropic/${model}`, thinking });
  expect(requests.slice(2).map(({ body }) => body.thinking)).toEqual([sent, sent]);
});

test("ten minutes of nothing but pings are no stall", async () => {
  async function* pings() {
    for (let count = 0; count < 20; count++) {
      bot.clock.advance(30 * SECOND);
      yield;
      // Nothing shows that a ping was read, so it gets a few rounds of the event loop to cross the socket.
      for (let round = 0; round < 10; round++) await new Promise(setImmediate);
    }
  }
  const script = () => ({ pings: pings(), text: "Thought it through." });
  const { bot, providers } = await startProviderBot([anthropic], { script });
  bot.owner.say(bot.general, `${bot.mention} think hard`);
  await bot.shows(bot.general, "Thought it through.");
  expect(providers.anthropic.requests).toHaveLength(1);
});

test("a window that fills during the reply leads to a compaction and an answer", async () => {
  function script(request) {
    const isFull = request.prompt.endsWith("go on") && !JSON.stringify(request.body).includes("Notes were taken.");
    return isFull ? { text: "The first half", stop: "model_context_window_exceeded" } : noteTaker(request);
  }
  const { bot, providers } = await startProviderBot([anthropic], { script });
  const thread = await bot.spawned(`sheep ${"baa ".repeat(300)}`);
  bot.owner.say(thread, "go on");
  await bot.shows(thread, /echo: .*go on/s);

  expect(providers.anthropic.requests.filter(({ prompt }) => prompt.startsWith("Summarise"))).toHaveLength(1);
  await eventually(() => expect(bot.texts(thread).join("\n")).not.toMatch(/maxTokens|The first half/));
});
