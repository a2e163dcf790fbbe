import type { LookupAddress } from "node:dns";
import type { Resolver } from "@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js";
import { SECOND } from "../../base/clock.ts";

const KEPT_MS = 10 * SECOND;

/**
 * Lets the connections to one host share its addresses for a moment. An install opens hundreds at once, and a resolver
 * that limits its clients would stall it.
 */
export function sharedLookup(lookup: Resolver): Resolver {
  const answers = new Map<string, Promise<LookupAddress[]>>();
  return (hostname, options, callback) => {
    const key = JSON.stringify([hostname, options]);
    const answer =
      answers.get(key) ??
      new Promise<LookupAddress[]>((resolve, reject) => {
        lookup(hostname, options, (error, addresses) => {
          setTimeout(() => answers.delete(key), error ? 0 : KEPT_MS).unref();
          if (error) reject(error);
          else resolve(addresses);
        });
      });
    answers.set(key, answer);
    answer.then(
      (addresses) => callback(null, addresses),
      (error: NodeJS.ErrnoException) => callback(error, []),
    );
  };
}
