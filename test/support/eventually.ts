import { setTimeout as delay } from "node:timers/promises";

const SHORTEST_PAUSE = 10;
const LONGEST_PAUSE = 250;

/**
 * Retries until `check` gives something truthy, or nothing after assertions that hold. The pauses grow with the wait,
 * because many a check runs git, and takes its time from the bot.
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
    const now = performance.now();
    await delay(Math.min(SHORTEST_PAUSE + (now - began) / 4 + 4 * (now - tried), LONGEST_PAUSE));
  }
}
