import { setTimeout as delay } from "node:timers/promises";

const SHORTEST_PAUSE = 10;
const LONGEST_PAUSE = 250;

/**
 * Retries until `check` gives something truthy, or returns nothing without throwing. A costly check, such as one that
 * runs git, is tried less often, because it takes its time from the bot.
 */
export async function eventually(check, timeout = 30_000) {
  const began = performance.now();
  for (;;) {
    const tried = performance.now();
    try {
      const value = await check();
      if (value === undefined || value) return value;
      throw new Error(`Never came true: ${check}`);
    } catch (error) {
      if (tried - began > timeout) throw error;
    }
    await delay(Math.min(SHORTEST_PAUSE + 8 * (performance.now() - tried), LONGEST_PAUSE));
  }
}
