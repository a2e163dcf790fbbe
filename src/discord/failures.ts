import { RESTJSONErrorCodes as Code, DiscordAPIError } from "discord.js";
import { ShuttingDown } from "../errors.ts";
import type { Services } from "../services.ts";
import { SECOND } from "../time/clock.ts";
import { backoff, sleep } from "../time/waiting.ts";

/**
 * - `passing`: Discord did not answer, or failed. It may have acted all the same.
 * - `gone`: the channel is deleted or locked.
 * - `forbidden`: a permission is missing, which somebody may grant.
 * - `rejected`: Discord will never take this request.
 */
export type FailureKind = "passing" | "gone" | "forbidden" | "rejected";

// https://discord.com/developers/docs/topics/opcodes-and-status-codes#json
const GONE: unknown[] = [Code.UnknownChannel, Code.ThreadLocked, Code.CannotSendMessagesToThisUser];
const FORBIDDEN: unknown[] = [Code.MissingAccess, Code.MissingPermissions, Code.MaximumActiveThreads];

export function kindOf(error: unknown): FailureKind {
  if (!(error instanceof DiscordAPIError)) return "passing";
  if (GONE.includes(error.code)) return "gone";
  return FORBIDDEN.includes(error.code) || error.status === 401 ? "forbidden" : "rejected";
}

export const retryDelay = (attempt: number, longest: number = 15 * SECOND): number => backoff(attempt, 250, longest);

export interface Patience extends Pick<Services, "clock" | "log"> {
  stopping: AbortSignal;
}

/** Waits out an outage. For requests that are safe to repeat; Discord's refusals are passed on. */
export async function patiently<T>({ clock, log, stopping }: Patience, request: () => Promise<T>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    stopping.throwIfAborted();
    try {
      return await request();
    } catch (error) {
      stopping.throwIfAborted();
      if (error instanceof ShuttingDown || kindOf(error) !== "passing") throw error;
      log[attempt === 0 ? "warn" : "debug"]({ err: error }, "Discord is out of reach. Bobbin keeps trying.");
    }
    await sleep(clock, retryDelay(attempt), stopping);
  }
}

/** What `request` gives, or undefined where Discord refuses it, as for a member who has left. */
export async function unlessRefused<T>(patience: Patience, request: () => Promise<T>): Promise<T | undefined> {
  try {
    return await patiently(patience, request);
  } catch (error) {
    if (!(error instanceof DiscordAPIError)) throw error;
    patience.log.debug({ err: error }, "Discord refused a look-up.");
    return undefined;
  }
}
