import { expect, test } from "vitest";
import { openrouter, upstreamError } from "../support/providers/openrouter.ts";
import { startProviderBot } from "../support/providers/provider-bot.ts";

const [CLAUDE, GEMINI] = openrouter.models.map((model) => `openrouter/${model}`);

test("Claude is asked to cache, and Gemini, which needs no asking, is not", async () => {
  const { bot, providers } = await startProviderBot([openrouter]);
  await bot.spawned("hello");
  await bot.spawned("hello", { model: GEMINI });
  expect(providers.openrouter.requests.map(({ body }) => JSON.stringify(body).includes('"cache_control"'))).toEqual([
    true,
    false,
  ]);
});

test.each([
  [GEMINI, { type: "reasoning.encrypted", data: expect.any(String) }],
  [CLAUDE, { type: "reasoning.text", text: "private thoughts", signature: expect.any(String) }],
])("%s gets its reasoning_details back whole after a call", async (model, detail) => {
  const { bot, providers } = await startProviderBot([openrouter]);
  const thread = await bot.spawned("two notes on sheep", { model });
  const { messages } = providers.openrouter.requests.at(-1).body;
  expect(messages.find(({ role }) => role === "assistant").reasoning_details).toMatchObject([detail]);
  expect(bot.texts(thread).join("\n")).not.toContain("private thoughts");
});

test("an error shows the cause that the model's own provider gave", async () => {
  const script = () => ({ error: upstreamError(400, "temperature is out of range") });
  const { bot } = await startProviderBot([openrouter], { script });
  const { content } = await bot.shows(await bot.spawn("hello"), "HTTP 400");
  expect(content).toContain("temperature is out of range");
});

test("the cost is the one that OpenRouter reports", async () => {
  const script = () => ({ text: "Done.", usage: { input: 1000, output: 100, cost: 0.42 } });
  const { bot } = await startProviderBot([openrouter], { script });
  expect(bot.texts(await bot.spawned("hello")).join("\n")).toContain("$0.42");
});
