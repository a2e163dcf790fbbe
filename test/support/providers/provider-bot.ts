import { expect, onTestFinished } from "vitest";
import { echo, startBot } from "../bot.ts";
import { anthropic } from "./anthropic.ts";
import { google } from "./google.ts";
import { openai } from "./openai.ts";
import { openrouter } from "./openrouter.ts";
import { startProvider } from "./strict-provider.ts";

export const FORMATS = [anthropic, openai, google, openrouter];

/** Writes two files in one reply when asked for "two notes", and else echoes. */
export function noteTaker(request) {
  const { prompt, results } = request;
  if (prompt.startsWith("Summarise")) return "Notes were taken.";
  const topic = /two notes on (\w+)$/.exec(prompt.trim())?.[1];
  if (!topic) return echo(request);
  if (results.length > 0) return `Wrote ${results.length} notes on ${topic}.`;
  return { calls: [1, 2].map((n) => ({ name: "write", input: { path: `${topic}-${n}.txt`, content: topic } })) };
}

/**
 * The bot as a newcomer sets it up, with only a key for each of `formats`, whose address is changed to its strict
 * double's. The doubles are in `providers`, by id. The test fails if one of them refused a request.
 */
export async function startProviderBot(formats, { script = noteTaker, defaults, ...options } = {}) {
  const providers = {};
  const addresses = {};
  const env = {};
  for (const format of formats) {
    const provider = await startProvider(format, script);
    providers[format.id] = provider;
    addresses[format.id] = { baseUrl: provider.baseUrl };
    env[format.variable] = provider.key;
  }
  onTestFinished(() => expect(Object.values(providers).flatMap(({ refusals }) => refusals)).toEqual([]));
  const config = { models: { providers: addresses }, agents: { defaults: { model: undefined, ...defaults } } };
  return { bot: await startBot({ ...options, env, config }), providers };
}
