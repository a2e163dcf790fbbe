import { DefaultRestOptions, type RESTOptions } from "discord.js";
import { SECOND, systemClock } from "../base/clock.ts";
import { Semaphore } from "../base/semaphore.ts";
import { within } from "../base/waiting.ts";

// https://discord.com/developers/docs/topics/rate-limits#global-rate-limit
const PER_SECOND = 50;
/** Neither counts against the limit. */
const INTERACTION_ROUTE = /\/(interactions|webhooks)\//;

/**
 * Keeps within Discord's global limit. discord.js counts in seconds of its own, so two of its bursts can fall into one
 * of Discord's. Here a request's slot is free again a second after its answer, by when Discord has surely counted it.
 */
export function pacedRequests(): RESTOptions["makeRequest"] {
  const slots = new Semaphore(PER_SECOND);
  return async (url, init) => {
    if (INTERACTION_ROUTE.test(url)) return DefaultRestOptions.makeRequest(url, init);
    await slots.take(init.signal ?? new AbortController().signal);
    const response = DefaultRestOptions.makeRequest(url, init);
    // A request that hangs has been counted too, and must not keep its slot from other channels.
    within(systemClock, SECOND, Promise.allSettled([response])).then(() =>
      setTimeout(() => slots.give(), SECOND).unref(),
    );
    return response;
  };
}
