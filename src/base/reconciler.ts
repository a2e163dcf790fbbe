import { type Clock, MINUTE, monotonicTimeOf } from "./clock.ts";
import { Deadlines } from "./deadlines.ts";
import { ShuttingDown } from "./errors.ts";
import { KeyedMutex } from "./keyed-mutex.ts";
import { inBackground, type Logger } from "./log.ts";
import { UnderWay } from "./under-way.ts";

const RETRY_MS = 5 * MINUTE;

/**
 * Compares the record `id` with the actual state, and does the remaining work. Returns the delay until the next run.
 */
export type Reconcile = (id: string) => Promise<number | undefined>;

/**
 * Runs one `Reconcile` for each id, never two at once. Each run starts from the stored records, so being asked too
 * often is harmless, and a run that a crash cut short is made up for by the next.
 */
export class Reconciler {
  readonly #runs = new KeyedMutex();
  readonly #due = new Set<string>();
  readonly #underWay: UnderWay;
  readonly #timers: Deadlines;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #what: string;
  readonly #reconcile: Reconcile;
  #state: "new" | "running" | "stopped" = "new";

  /** `what` names its work in the log. */
  constructor({ clock, log }: { clock: Clock; log: Logger }, what: string, reconcile: Reconcile) {
    this.#clock = clock;
    this.#underWay = new UnderWay(clock);
    this.#log = log;
    this.#what = what;
    this.#reconcile = reconcile;
    this.#timers = new Deadlines(monotonicTimeOf(clock), (id) => this.soon(id));
  }

  start(): void {
    this.#state = "running";
    this.#timers.start();
    for (const id of this.#due) this.#enqueue(id);
  }

  /** Gives the runs that are under way a moment to end. */
  async stop(): Promise<void> {
    this.#state = "stopped";
    this.#timers.stop();
    await this.#underWay.unwind();
  }

  /** However often it is called during a run, one more follows. */
  soon(id: string | undefined): void {
    if (id === undefined || this.#due.has(id)) return;
    this.#due.add(id);
    if (this.#state === "running") this.#enqueue(id);
  }

  /** Runs `work` between two runs for that id. */
  exclusively<T>(id: string, work: () => Promise<T>): Promise<T> {
    return this.#runs.run(id, work);
  }

  /** Sets the time of the next run, or with `undefined` takes it back. */
  after(id: string, ms: number | undefined): void {
    if (ms === undefined) this.#timers.delete(id);
    else this.#timers.set(id, this.#clock.monotonic() + ms);
  }

  #enqueue(id: string): void {
    const run = this.#runs.run(id, async () => {
      this.#due.delete(id);
      if (this.#state === "stopped") throw new ShuttingDown();
      // If this run fails, the next try must not depend on somebody asking.
      this.after(id, RETRY_MS);
      this.after(id, await this.#reconcile(id));
    });
    inBackground(this.#log, this.#what, this.#underWay.add(run));
  }
}
