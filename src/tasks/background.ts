import { type Clock, MINUTE } from "../base/clock.ts";
import { Refusal, ShuttingDown } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import { UnderWay } from "../base/under-way.ts";
import { unlessAborted, within } from "../base/waiting.ts";

/** Work that nobody has asked for yet. Its commands run with `ProjectCheckout.isBackground`, so they yield to turns. */
export interface Job {
  /** What it is for, such as one project's spare checkout. There is at most one job for each key. */
  key: string;
  /** What it starts from, such as a commit. */
  version: string;
  /** What it waits for before its turn, such as a remote. Other jobs run meanwhile. A failure is `run`'s to throw. */
  prepare?(signal: AbortSignal): Promise<unknown>;
  /** Once the signal has aborted, it must keep no result. */
  run(signal: AbortSignal): Promise<void>;
}

interface QueuedJob extends Job {
  stopper: AbortController;
  signal: AbortSignal;
  isPrepared: boolean;
}

interface RunningJob extends QueuedJob {
  /** It never rejects. */
  ended: Promise<void>;
}

interface Joining {
  /** Ends the wait, and leaves the job running. */
  signal?: AbortSignal;
  /** How long the job may still take before it counts as starved. */
  patienceMs?: number;
}

/** Runs jobs one at a time, in the order in which they were wanted. None is stored: a reconciler wants them again. */
export class Background {
  readonly #queued = new Map<string, QueuedJob>();
  readonly #underWay: UnderWay;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #stopping: AbortSignal;
  #running: RunningJob | undefined;
  #inForeground = 0;

  constructor({ clock, log }: { clock: Clock; log: Logger }, stopping: AbortSignal) {
    this.#clock = clock;
    this.#underWay = new UnderWay(clock);
    this.#log = log;
    this.#stopping = stopping;
  }

  /** Replaces a job of that key with another version. While this one is queued or runs, asking again is harmless. */
  want(job: Job): void {
    const known = this.#queued.get(job.key) ?? this.#runningAs(job.key);
    if (known?.version === job.version && !known.stopper.signal.aborted) return;
    known?.stopper.abort();
    const stopper = new AbortController();
    const signal = AbortSignal.any([this.#stopping, stopper.signal]);
    const queued = { ...job, stopper, signal, isPrepared: !job.prepare };
    this.#queued.set(job.key, queued);
    if (job.prepare) void Promise.allSettled([job.prepare(signal)]).then(() => this.#notePrepared(queued));
    this.#startNext();
  }

  /** Resolves once the job has cleaned up, and never rejects. */
  async cancel(key: string): Promise<void> {
    this.#queued.get(key)?.stopper.abort();
    this.#queued.delete(key);
    const running = this.#runningAs(key);
    running?.stopper.abort();
    await running?.ended;
  }

  /**
   * Waits for that job if it is running. A process cannot get its priority back, so a job that outlasts the patience
   * is cancelled. The caller then looks for the result, and does the work itself if there is none.
   */
  async join(key: string, version: string, { signal, patienceMs = MINUTE }: Joining = {}): Promise<void> {
    const running = this.#runningAs(key);
    if (running?.version !== version) return;
    const wait = (): Promise<void> => (signal ? unlessAborted(running.ended, signal) : running.ended);
    await within(this.#clock, patienceMs, wait());
    running.stopper.abort();
    await wait();
  }

  /** For a set-up or a check that somebody waits for. No job starts meanwhile. */
  async inForeground<T>(work: () => Promise<T>): Promise<T> {
    this.#inForeground++;
    try {
      return await work();
    } finally {
      this.#inForeground--;
      this.#startNext();
    }
  }

  /** Call it once `stopping` has aborted. */
  stop(): Promise<void> {
    return this.#underWay.unwind();
  }

  #runningAs(key: string): RunningJob | undefined {
    return this.#running?.key === key ? this.#running : undefined;
  }

  #notePrepared(job: QueuedJob): void {
    job.isPrepared = true;
    this.#startNext();
  }

  #startNext(): void {
    const job = [...this.#queued.values()].find(({ isPrepared }) => isPrepared);
    if (!job || this.#running || this.#inForeground > 0 || this.#stopping.aborted) return;
    this.#queued.delete(job.key);
    const { signal } = job;
    const ended = Promise.resolve()
      .then(() => job.run(signal))
      .catch((error: unknown) => {
        if (signal.aborted || error instanceof ShuttingDown) return;
        const level = error instanceof Refusal ? "warn" : "error";
        this.#log[level]({ err: error, job: job.key }, "A background job failed.");
      })
      .finally(() => {
        this.#running = undefined;
        this.#startNext();
      });
    this.#running = { ...job, ended: this.#underWay.add(ended) };
  }
}
