import type { Cancel, Timeline } from "./clock.ts";

/** Many deadlines on one timer, which is set for the nearest. */
export class Deadlines {
  readonly #times = new Map<string, number>();
  readonly #clock: Timeline;
  readonly #onDue: (key: string) => void;
  #timer?: { time: number; cancel: Cancel };
  #running = false;

  constructor(clock: Timeline, onDue: (key: string) => void) {
    this.#clock = clock;
    this.#onDue = onDue;
  }

  /** A later or removed deadline leaves the timer alone: it fires early, finds nothing due, and is set again. */
  set(key: string, time: number): void {
    this.#times.set(key, time);
    this.#arm(time);
  }

  delete(key: string): void {
    this.#times.delete(key);
  }

  start(): void {
    this.#running = true;
    this.#arm(this.#clock.now());
  }

  /** Keeps the deadlines; those that pass meanwhile fire at the next `start`. */
  stop(): void {
    this.#running = false;
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  #arm(time: number): void {
    if (!this.#running || time >= (this.#timer?.time ?? Number.POSITIVE_INFINITY)) return;
    this.#timer?.cancel();
    this.#timer = { time, cancel: this.#clock.at(time, () => this.#fire()) };
  }

  #fire(): void {
    this.#timer = undefined;
    const now = this.#clock.now();
    const due: string[] = [];
    let nearest = Number.POSITIVE_INFINITY;
    for (const [key, time] of this.#times) {
      if (time <= now) due.push(key);
      else nearest = Math.min(nearest, time);
    }
    for (const key of due) this.#times.delete(key);
    this.#arm(nearest);
    for (const key of due) this.#onDue(key);
  }
}
