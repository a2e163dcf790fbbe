import { DiscordAPIError } from "discord.js";
import { type Clock, MINUTE, SECOND } from "../base/clock.ts";
import { ShuttingDown, Unreachable } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { backoff, sleep } from "../base/waiting.ts";
import type { Services } from "../transport/services.ts";
import { causeOf, type FailureKind, kindOf, mayPass } from "./failure-kinds.ts";

/**
 * Discord bans an address that is refused 10,000 times in ten minutes. This allows 2,400 tries.
 * https://discord.com/developers/docs/topics/rate-limits#invalid-request-limit-aka-cloudflare-bans
 */
const BETWEEN_REFUSED = 250;
const WARN_EVERY = 30;

export const retryDelay = (attempt: number, longest: number = 15 * SECOND): number => backoff(attempt, 250, longest);

/** A long wait is logged repeatedly. */
export const levelOf = (attempt: number): "warn" | "debug" => (attempt % WARN_EVERY === 0 ? "warn" : "debug");

/** Says when a failed request may go again. Those that were refused take turns, however many they are. */
export class Retries {
  readonly #clock: Clock;
  readonly #stopping: AbortSignal;
  #nextTurn = 0;

  constructor(clock: Clock, stopping: AbortSignal) {
    this.#clock = clock;
    this.#stopping = stopping;
  }

  async wait(kind: FailureKind, attempt: number): Promise<void> {
    if (kind === "passing") return sleep(this.#clock, retryDelay(attempt), this.#stopping);
    await sleep(this.#clock, retryDelay(attempt, MINUTE), this.#stopping);
    const now = this.#clock.monotonic();
    const turn = Math.max(now, this.#nextTurn);
    this.#nextTurn = turn + BETWEEN_REFUSED;
    if (turn > now) await sleep(this.#clock, turn - now, this.#stopping);
  }
}

export interface RetryContext extends Pick<Services, "clock" | "log"> {
  stopping: AbortSignal;
  retries: Retries;
}

/** Called for each failure before its retry. It ends the wait by throwing. */
export type OnFailure = (error: unknown, waitedMs: number) => unknown;

/** For a request that somebody waits for. */
export const forAtMost =
  (ms: number): OnFailure =>
  (error, waitedMs) => {
    if (waitedMs >= ms) throw new Unreachable(`Discord turns Bobbin away (${quote(causeOf(error))}). Try again soon.`);
  };

/** Retries every temporary failure. For requests that are safe to repeat; Discord's final refusals are passed on. */
export async function retryUntilReachable<T>(
  context: RetryContext,
  request: () => Promise<T>,
  onFailure?: OnFailure,
): Promise<T> {
  const { clock, log, stopping, retries } = context;
  const startedAt = clock.monotonic();
  for (let attempt = 0; ; attempt++) {
    stopping.throwIfAborted();
    try {
      return await request();
    } catch (error) {
      stopping.throwIfAborted();
      const kind = kindOf(error);
      if (error instanceof ShuttingDown || !mayPass(kind)) throw error;
      await onFailure?.(error, clock.monotonic() - startedAt);
      const trouble = kind === "passing" ? "is out of reach" : `refused a request (${causeOf(error)})`;
      log[levelOf(attempt)]({ err: error }, `Discord ${trouble}. Bobbin keeps trying.`);
      await retries.wait(kind, attempt);
    }
  }
}

/** What `request` gives, or undefined where Discord refuses it for good, as for a member who has left. */
export async function unlessRefused<T>(
  context: RetryContext,
  request: () => Promise<T>,
  onFailure?: OnFailure,
): Promise<T | undefined> {
  try {
    return await retryUntilReachable(context, request, onFailure);
  } catch (error) {
    if (!(error instanceof DiscordAPIError)) throw error;
    context.log.debug({ err: error }, "Discord refused a look-up.");
    return undefined;
  }
}
