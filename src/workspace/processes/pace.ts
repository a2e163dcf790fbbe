import { setTimeout } from "node:timers/promises";

const SLICE_MS = 1;
const REST_PER_WORK = 3;
const LONGEST_REST_MS = 50;

/**
 * Keeps one child's output to about a quarter of the process's time. While it rests the pipe fills, which holds the
 * child back. It shares out the processor, so it uses real time and not the bot's clock.
 */
export class Pace {
  #workedMs = 0;

  async spend(ms: number): Promise<void> {
    this.#workedMs += ms;
    if (this.#workedMs < SLICE_MS) return;
    const restMs = Math.min(this.#workedMs * REST_PER_WORK, LONGEST_REST_MS);
    this.#workedMs = 0;
    await setTimeout(restMs);
  }
}
