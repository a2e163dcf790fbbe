import { z } from "zod";
import { messageOf, Refusal } from "../../errors.ts";
import { quote } from "../../text.ts";
import { SECOND } from "../../time/clock.ts";
import type { Model } from "./model.ts";

export type FailureKind = "passing" | "overflow" | "images" | "lasting";

/** A model call that failed, with what may be done about it. */
export class ModelError extends Refusal {
  readonly kind: FailureKind;
  readonly retryAfterMs: number;

  constructor(kind: FailureKind, message: string, retryAfterMs = 0) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

const OVERFLOW =
  /context[ _-]?(length|window|size|limit)|prompt is too long|input is too long|too many (input )?tokens|exceeds the maximum number of tokens|request_too_large/i;
/** Google answers a wrong key with a 400. */
const BAD_KEY = /API[ _]key[ _](not valid|invalid|expired)/i;
/** OpenAI answers an empty account with a 429, and Anthropic with a 400. */
const NO_CREDIT = /insufficient_quota|credit balance/i;
const NO_CONNECTION = /^Cannot connect to API/;
const ABOUT_IMAGES = /image|vision|multimodal/i;

const callFailure = z.object({
  statusCode: z.number().optional().catch(undefined),
  responseBody: z.string().optional().catch(undefined),
  responseHeaders: z.record(z.string(), z.string()).optional().catch(undefined),
});

export function modelErrorOf(error: unknown, { name, provider }: Model): ModelError {
  if (error instanceof ModelError) return error;
  const { statusCode, responseBody = "", responseHeaders } = callFailure.safeParse(error).data ?? {};
  // A stream that broke after its headers carries their 200.
  const status = statusCode !== undefined && statusCode >= 400 ? statusCode : undefined;
  const detail = `${messageOf(error)} ${responseBody.slice(0, 2000)}`;
  const cause = `The model ${quote(name)} failed${status ? ` with HTTP ${status}` : ""}: ${quote(messageOf(error))}.`;

  if (status === 413 || (status !== 429 && OVERFLOW.test(detail))) return new ModelError("overflow", cause);
  if (status === 401 || status === 403 || BAD_KEY.test(detail)) {
    return new ModelError("lasting", `${cause} Check \`${provider.keySetting}\`.`);
  }
  if (status === 402 || NO_CREDIT.test(detail)) {
    return new ModelError("lasting", `${cause} Add credit to the account behind \`${provider.keySetting}\`.`);
  }
  if (NO_CONNECTION.test(detail)) {
    const fix = `Check that its server is up and in reach, and \`models.providers.${provider.id}.baseUrl\` if it is set.`;
    return new ModelError("passing", `${cause} ${fix}`);
  }
  if (status === undefined || status === 408 || status === 429 || status >= 500) {
    const retryAfterMs = (Number(responseHeaders?.["retry-after"]) || 0) * SECOND;
    return new ModelError(
      "passing",
      `${cause} Try again later, or pick another with \`/session model\`.`,
      retryAfterMs,
    );
  }
  const fix = "Check the model's name and settings, or pick another with `/session model`.";
  return new ModelError(ABOUT_IMAGES.test(detail) ? "images" : "lasting", `${cause} ${fix}`);
}
