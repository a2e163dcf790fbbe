import { z } from "zod";
import { SECOND } from "../../base/clock.ts";
import { messageOf, Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Model } from "./model.ts";

/**
 * - `busy`: the provider is rate-limiting or failing, which is worth waiting out.
 * - `broken`: no connection, or a reply that was cut off or went silent.
 * - `credit`: the account has none left.
 * - `empty`: a reply with no text and no call.
 */
export type FailureKind = "busy" | "broken" | "credit" | "empty" | "overflow" | "images" | "lasting";

/** A model call that failed, with what may be done about it. */
export class ModelError extends Refusal {
  readonly kind: FailureKind;
  /** How long the provider asks to be left alone. */
  readonly retryAfterMs: number;

  constructor(kind: FailureKind, message: string, retryAfterMs = 0) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

export const TRY_LATER = "Try again later, or pick another with `/session model`.";

/** No status or code says this: each vendor has words of its own. */
const OVERFLOW = [
  /context[ _-]?(length|window|size|limit)/i, // OpenAI, OpenRouter, DeepSeek, Mistral, llama.cpp, LM Studio, Ollama
  /(prompt|input) (is )?too long|request_too_large/i, // Anthropic, Bedrock
  /exceeds the maximum number of tokens/i, // Google
  /maximum (prompt|model|input) length|max_model_len/i, // xAI, vLLM
  /reduce the length of the messages/i, // Groq, Cerebras
  /prompt token count of \d+ exceeds/i, // GitHub Copilot
  /exceeded model token limit/i, // Moonshot
  /range of input length|prompt exceeds max length/i, // Alibaba, Z.ai
  /`?inputs`? tokens \+ `?max_new_tokens/i, // Together, Hugging Face
  /too many (input )?tokens/i, // Cohere
];
/** OpenAI's 429 for one request that is larger than a minute's allowance, which no wait would mend. */
const OVER_ALLOWANCE = /^Request too large for/;
/** Google answers a wrong key with a 400. */
const BAD_KEY = /API[ _]key[ _](not valid|invalid|expired)/i;
/** OpenAI answers an empty account with a 429, and Anthropic with a 400. */
const NO_CREDIT = /insufficient_quota|credit balance/i;
const NO_CONNECTION = /^Cannot connect to API/;
const ABOUT_IMAGES = /image|vision|multimodal/i;

const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> => schema.optional().catch(undefined);

const callFailure = z.object({
  statusCode: optional(z.number()),
  /** An error in the middle of a stream has its status here, or a word such as `insufficient_quota`. */
  code: optional(z.union([z.number(), z.string()])),
  responseBody: optional(z.string()),
  responseHeaders: optional(z.record(z.string(), z.string())),
});
type CallFailure = z.output<typeof callFailure>;

const described = z.object({ error: z.object({ message: z.string() }) });
/** OpenRouter says only "Provider returned error", and passes on the vendor's own answer. */
const relayed = z.object({ error: z.object({ metadata: z.object({ raw: z.unknown() }) }) });

export function modelErrorOf(error: unknown, { name, provider }: Model, now: number): ModelError {
  if (error instanceof ModelError) return error;
  const failure = callFailure.safeParse(error).data;
  const { statusCode, code = "", responseBody = "" } = failure ?? {};
  // A stream that broke after its headers carries their 200.
  const status = [statusCode, Number(code)].find((each = 0) => each >= 400 && each < 600);
  const said = relayedCauseIn(responseBody) ?? messageOf(error);
  const detail = `${said} ${code} ${responseBody.slice(0, 2000)}`;
  const cause = `The model ${quote(name)} failed${status ? ` with HTTP ${status}` : ""}: ${quote(said)}.`;

  const overflows = status === 429 ? OVER_ALLOWANCE.test(said) : OVERFLOW.some((words) => words.test(detail));
  if (status === 413 || overflows) return new ModelError("overflow", cause);
  if (status === 401 || status === 403 || BAD_KEY.test(detail)) {
    return new ModelError("lasting", `${cause} Check \`${provider.keySetting}\`.`);
  }
  if (status === 402 || NO_CREDIT.test(detail)) {
    return new ModelError("credit", `${cause} Add credit to the account behind \`${provider.keySetting}\`.`);
  }
  if (NO_CONNECTION.test(detail)) {
    const fix = `Check that its server is up and in reach, and \`models.providers.${provider.id}.baseUrl\` if it is set.`;
    return new ModelError("broken", `${cause} ${fix}`);
  }
  if (!failure || status === undefined) return new ModelError("broken", `${cause} ${TRY_LATER}`);
  if (status === 408 || status === 429 || status >= 500)
    return new ModelError("busy", cause, hintIn(failure, said, now));
  const fix = "Check the model's name and settings, or pick another with `/session model`.";
  return new ModelError(ABOUT_IMAGES.test(detail) ? "images" : "lasting", `${cause} ${fix}`);
}

function relayedCauseIn(body: string): string | undefined {
  const raw = relayed.safeParse(jsonOrText(body)).data?.error.metadata.raw;
  if (!raw) return undefined;
  const answer = typeof raw === "string" ? jsonOrText(raw) : raw;
  return described.safeParse(answer).data?.error.message ?? (typeof raw === "string" ? raw : JSON.stringify(raw));
}

function jsonOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (error instanceof SyntaxError) return text;
    throw error;
  }
}

/** In a header; in Gemini's `RetryInfo`; or, in the middle of an OpenAI stream, only in words. */
function hintIn({ responseHeaders = {}, responseBody = "" }: CallFailure, said: string, now: number): number {
  const after = responseHeaders["retry-after"] ?? "";
  const [, seconds] =
    /retryDelay\\?":\s*\\?"([\d.]+)s/.exec(responseBody) ?? /try again in ([\d.]+)s/i.exec(said) ?? [];
  const hints = [
    Number(responseHeaders["retry-after-ms"]),
    /^[\d.]+$/.test(after) ? Number(after) * SECOND : Date.parse(after) - now,
    Number(seconds) * SECOND,
  ];
  return hints.find((ms) => ms > 0) ?? 0;
}
