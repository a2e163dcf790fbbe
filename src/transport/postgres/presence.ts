import { SECOND } from "../../base/clock.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import type { Link } from "../../store/postgres/link.ts";
import { readSeats, type Seat, workerOf } from "../../store/postgres/seats.ts";
import type { Attempt } from "../../store/table.ts";

const BEAT_INTERVAL = 2 * SECOND;

/** Shows that this process is there, and tells who else is. The heartbeat also brings a dropped link back. */
export class Presence {
  readonly #link: Link;
  readonly #attempt: Attempt;
  readonly #log: Logger;
  readonly #timer: NodeJS.Timeout;
  #serving = false;
  #beating = false;
  #wasCutOff = false;
  #watch?: { onLeft(worker: string): void; missed: Map<string, number> };

  constructor(link: Link, attempt: Attempt, log: Logger) {
    this.#link = link;
    this.#attempt = attempt;
    this.#log = log;
    this.#timer = setInterval(() => this.#beatSoon(), BEAT_INTERVAL);
    link.on("dropped", () => {
      this.#wasCutOff = true;
      this.#beatSoon();
    });
  }

  seats(): Promise<Seat[]> {
    return this.#attempt("read", () => readSeats(this.#link.query, this.#wasCutOff));
  }

  async liveWorkers(): Promise<string[]> {
    return (await this.seats()).flatMap((seat) => (seat.live ? (workerOf(seat) ?? []) : []));
  }

  serve(): Promise<void> {
    this.#serving = true;
    return this.#attempt("write", () => this.#link.beat(true));
  }

  /** Calls back when a worker has missed two checks in a row, so that a quick restart goes unmentioned. */
  watchWorkers(onLeft: (worker: string) => void): void {
    this.#watch = { onLeft, missed: new Map() };
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #beatSoon(): void {
    if (this.#beating) return;
    this.#beating = true;
    const beat = this.#beat().finally(() => {
      this.#beating = false;
    });
    inBackground(this.#log, "the heartbeat", beat);
  }

  async #beat(): Promise<void> {
    await this.#attempt("write", () => this.#link.beat(this.#serving));
    if (!this.#watch) return;
    const { missed, onLeft } = this.#watch;
    for (const seat of await this.seats()) {
      const worker = workerOf(seat);
      if (worker === undefined) continue;
      missed.set(worker, seat.live ? 0 : (missed.get(worker) ?? 0) + 1);
      if (missed.get(worker) === 2) onLeft(worker);
    }
  }
}
