import { type Clock, MINUTE } from "../base/clock.ts";

const PER_MINUTE = 1200;
export const TOO_FAST = `You have sent over ${PER_MINUTE} messages and commands in a minute, which is the limit. Those beyond it are not taken: wait a minute, then send them again.`;

/** Counts each person's messages and commands in the current minute. */
export class RateLimit {
  readonly #counts = new Map<string, number>();
  readonly #clock: Clock;
  #since = 0;
  /** From the monotonic clock to Discord's, as of the last new minute. */
  #offset = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /**
   * How far past the limit this one is; 0 if it is within.
   * @param sentAt What counts for a message, so that a backlog which arrives at once is no burst.
   */
  excess(userId: string, sentAt: number = this.#clock.monotonic() + this.#offset): number {
    if (Math.abs(sentAt - this.#since) >= MINUTE) {
      this.#counts.clear();
      this.#since = sentAt;
      this.#offset = sentAt - this.#clock.monotonic();
    }
    const count = (this.#counts.get(userId) ?? 0) + 1;
    this.#counts.set(userId, count);
    return Math.max(0, count - PER_MINUTE);
  }
}
