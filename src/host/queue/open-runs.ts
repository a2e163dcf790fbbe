import { EventEmitter } from "node:events";
import { Deadlines } from "../../base/deadlines.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Place } from "../../domain/place.ts";
import type { Outcome, Run } from "../../domain/run.ts";
import type { WorkerServices } from "../../transport/services.ts";

/** This worker's runs that have no outcome yet, and their clocks. */
export class OpenRuns extends EventEmitter<{ timeout: [Run] }> {
  readonly timeouts: Deadlines;
  readonly #runs = new Map<string, Run>();
  /** Runs that are being ended. Their requesters still wait for them, but they take no more turns. */
  readonly #claimed = new Set<string>();
  readonly #pauses = new Map<string, number>();
  readonly #writes = new KeyedMutex();
  readonly #services: WorkerServices;

  constructor(services: WorkerServices) {
    super();
    this.#services = services;
    this.timeouts = new Deadlines(services.clock, (id) => {
      const run = this.get(id);
      if (run) this.emit("timeout", run);
    });
  }

  /** Returns the runs that had an outcome, but were not yet announced. */
  async load(): Promise<Run[]> {
    const { store, worker } = this.#services;
    const runs = (await store.runs.listOpen()).filter((run) => run.worker === worker);
    for (const run of runs) {
      this.#runs.set(run.id, run);
      if (run.outcome) this.#claimed.add(run.id);
      else if (run.pausedSince !== undefined) await this.#resumeClock(run.id);
      else this.#arm(run);
    }
    return runs.filter((run) => run.outcome);
  }

  get(id: string | undefined): Run | undefined {
    return id === undefined || this.#claimed.has(id) ? undefined : this.#runs.get(id);
  }

  all(): Run[] {
    return [...this.#runs.values()];
  }

  of(sessionKey: string): Run[] {
    return this.all().filter((run) => run.sessionKey === sessionKey && !this.#claimed.has(run.id));
  }

  requestedBy(sessionKey: string): Run[] {
    return this.all().filter(({ requester }) => requester.kind === "session" && requester.key === sessionKey);
  }

  /** How many of the runs that a session asked for in a place have yet to report. */
  countUnreported(sessionKey: string, { channelId }: Place): number {
    return this.requestedBy(sessionKey).filter((run) => !run.outcome && run.requester.place?.channelId === channelId)
      .length;
  }

  awaitedBy(runId: string): Run[] {
    return this.all().filter(({ requester }) => requester.kind === "session" && requester.runId === runId);
  }

  async open(run: Run): Promise<void> {
    if (this.#runs.has(run.id)) return;
    // Under the write lock, as a run that was killed before its mail arrived may still be being saved as ended.
    const hasEnded = await this.#writes.run(run.id, () => this.#services.store.runs.findEnded(run.id));
    if (hasEnded || this.#runs.has(run.id)) return;
    this.#runs.set(run.id, run);
    await this.update(run.id, () => ({}));
  }

  async update(id: string, change: (run: Run) => Partial<Run>): Promise<void> {
    const before = this.#runs.get(id);
    if (!before) return;
    const run = { ...before, ...change(before) };
    this.#runs.set(id, run);
    this.#arm(run);
    await this.#writes.run(id, () => this.#services.store.runs.saveOpen(run));
  }

  /** Stops the clocks of the runs until `wait` settles. */
  async paused<T>(ids: string[], wait: Promise<T>): Promise<T> {
    const timed = ids.filter((id) => this.get(id)?.timeoutMs && this.get(id)?.startedAt !== undefined);
    try {
      const [result] = await Promise.all([wait, ...timed.map((id) => this.#pauseClock(id))]);
      return result;
    } finally {
      for (const id of timed) await this.#resumeClock(id);
    }
  }

  /** The run, then the runs that wait for it. */
  chainFrom(id: string | undefined): string[] {
    const run = this.get(id);
    if (!run) return [];
    return [run.id, ...(run.requester.kind === "session" ? this.chainFrom(run.requester.runId) : [])];
  }

  /** Only the first caller gets the run, which is how it has exactly one outcome. */
  claim(id: string): Run | undefined {
    const run = this.get(id);
    if (run) this.#claimed.add(id);
    return run;
  }

  async conclude(run: Run, outcome: Outcome): Promise<Run> {
    await this.update(run.id, () => ({ outcome }));
    return { ...run, outcome };
  }

  /** Its requester waits no longer. With an outcome, it is stored as an ended run. */
  async close(run: Run): Promise<void> {
    const { store } = this.#services;
    this.#runs.delete(run.id);
    this.#claimed.delete(run.id);
    this.timeouts.delete(run.id);
    await this.#writes.run(run.id, async () => {
      if (run.outcome) await store.runs.saveEnded(run);
      await store.runs.removeOpen(run.id);
    });
  }

  async #pauseClock(id: string): Promise<void> {
    this.#pauses.set(id, (this.#pauses.get(id) ?? 0) + 1);
    await this.update(id, ({ pausedSince }) => ({ pausedSince: pausedSince ?? this.#services.clock.now() }));
  }

  async #resumeClock(id: string): Promise<void> {
    const left = (this.#pauses.get(id) ?? 1) - 1;
    if (left > 0) return void this.#pauses.set(id, left);
    this.#pauses.delete(id);
    const now = this.#services.clock.now();
    await this.update(id, (run) => ({
      pausedMs: run.pausedMs + now - (run.pausedSince ?? now),
      pausedSince: undefined,
    }));
  }

  #arm({ id, timeoutMs, startedAt, pausedMs, pausedSince }: Run): void {
    if (!timeoutMs || startedAt === undefined || pausedSince !== undefined) this.timeouts.delete(id);
    else this.timeouts.set(id, startedAt + pausedMs + timeoutMs);
  }
}
