import { APICallError, type TranscriptionModelV4 } from "@ai-sdk/provider";
import { z } from "zod";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { messageOf, Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { backoff, sleep, withTimeout } from "../../base/waiting.ts";
import { type Provider, providerOf, splitModelName } from "../../config/providers.ts";
import type { Usage } from "../../domain/usage.ts";
import type { Services } from "../../transport/services.ts";
import { factsOf } from "./model-facts.ts";
import { baseUrlOf, keyOf } from "./wires/wire.ts";

const ATTEMPTS = 3;
const TIME_LIMIT = 3 * MINUTE;

/** OpenAI's names, then Gemini's. A model that is billed by the minute reports no tokens. */
const reportedUsage = z
  .object({
    input_tokens: z.number().nullish(),
    output_tokens: z.number().nullish(),
    total_input_tokens: z.number().nullish(),
    total_output_tokens: z.number().nullish(),
  })
  .catch({});

export interface Recording {
  /** Ogg Opus, as Discord records it. */
  base64: string;
  seconds: number;
}

export async function transcribe(
  { settings, clock }: Services,
  model: string,
  { base64, seconds }: Recording,
  signal: AbortSignal,
): Promise<{ words: string; usage: Usage }> {
  const provider = providerOf(settings, model);
  const transcriber = await connect(provider, model);
  for (let attempt = 1; ; attempt++) {
    try {
      const abortSignal = withTimeout(TIME_LIMIT, signal);
      const result = await transcriber.doGenerate({ audio: base64, mediaType: "audio/ogg", abortSignal });
      return { words: result.text.trim(), usage: await usageOf(provider, model, result.usage, seconds) };
    } catch (error) {
      signal.throwIfAborted();
      if (attempt === ATTEMPTS || !(APICallError.isInstance(error) && error.isRetryable)) {
        const fix = `Check \`voice.model\` and \`${provider.keySetting}\`, or type the message.`;
        throw new Refusal(`${quote(model)} could not transcribe that: ${quote(messageOf(error))}. ${fix}`);
      }
      await sleep(clock, backoff(attempt, SECOND, MINUTE), signal);
    }
  }
}

async function connect(provider: Provider, model: string): Promise<TranscriptionModelV4> {
  const { modelId } = splitModelName(model);
  const apiKey = keyOf(provider);
  if (provider.api === "anthropic-messages") {
    throw new Refusal(`${quote(model)} takes no audio. Set \`voice.model\` to a model that transcribes.`);
  }
  if (provider.api === "google-generative-ai") {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return createGoogleGenerativeAI({ baseURL: baseUrlOf(provider, "v1beta"), apiKey }).transcription(modelId);
  }
  // Compatible servers copy OpenAI's `/audio/transcriptions`.
  const { createOpenAI } = await import("@ai-sdk/openai");
  return createOpenAI({ baseURL: baseUrlOf(provider), apiKey }).transcription(modelId);
}

async function usageOf(provider: Provider, model: string, reported: unknown, audioSeconds: number): Promise<Usage> {
  const counts = reportedUsage.parse(reported);
  const input = counts.input_tokens ?? counts.total_input_tokens ?? 0;
  const output = counts.output_tokens ?? counts.total_output_tokens ?? 0;
  const usd = (await factsOf(provider, model)).priceOf({ input, output, cacheRead: 0, cacheWrite: 0, audioSeconds });
  return { input, output, cached: 0, usd: usd ?? 0, unpriced: usd === undefined };
}
