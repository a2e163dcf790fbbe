import { type Clock, SECOND } from "./clock.ts";
import { within } from "./waiting.ts";

const UNWIND_MS = 3 * SECOND;

/** Work that a stop waits for after aborting it. A git command that outlived Bobbin would run beside the next start's. */
export class UnderWay {
  readonly #work = new Set<Promise<unknown>>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add<T>(work: Promise<T>): Promise<T> {
    this.#work.add(work);
    return work.finally(() => this.#work.delete(work));
  }

  /** Resolves once all of it has ended, or after `patienceMs`. */
  async unwind(patienceMs = UNWIND_MS): Promise<void> {
    await within(this.#clock, patienceMs, this.#allEnded());
  }

  /** One piece may begin the next, as a check begins a review. */
  async #allEnded(): Promise<void> {
    while (this.#work.size > 0) await Promise.allSettled(this.#work);
  }
}
