import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { type Clock, SECOND } from "../../base/clock.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { UnderWay } from "../../base/under-way.ts";
import { deferred, within } from "../../base/waiting.ts";
import type { Activity, ActivityState } from "../../domain/activity.ts";
import type { WaitingMail } from "../../domain/mail.ts";
import type { Place } from "../../domain/place.ts";
import type { Run } from "../../domain/run.ts";
import type { Wait } from "../../domain/wait.ts";
import type { Inbox } from "./inbox.ts";
import { Interrupted, type Interruption } from "./interruption.ts";
import type { OpenQuestions } from "./open-questions.ts";
import type { OpenRuns } from "./open-runs.ts";

const BOOKKEEPING_MS = 5 * SECOND;

export interface RunningTurn {
  id: string;
  runId: string | undefined;
  place: Place | undefined;
  mails: WaitingMail[];
  /** The agent has finished, and only the steps after the turn are left. */
  isOver: boolean;
  view: { state: ActivityState; close(): void };
}

interface Running {
  turn: RunningTurn;
  abort: AbortController;
  settled: Promise<void>;
}

/** Which sessions have work on this worker, and the lock that lets each do one thing at a time. */
export class Workload extends EventEmitter<{
  interruptionOver: [sessionKey: string];
  waits: [sessionKey: string];
  woken: [];
}> {
  readonly #sessions = new KeyedMutex();
  readonly #running = new Map<string, Running>();
  /** How many interruptions of each session are under way. */
  readonly #interruptions = new Map<string, number>();
  /** Not stored: at a start, every session with mail is asked again. */
  readonly #waits = new Map<string, Wait[]>();
  readonly #underWay: UnderWay;
  readonly #clock: Clock;
  readonly #inbox: Inbox;
  readonly #runs: OpenRuns;
  readonly #questions: OpenQuestions;

  constructor(clock: Clock, inbox: Inbox, runs: OpenRuns, questions: OpenQuestions) {
    super();
    this.#clock = clock;
    this.#underWay = new UnderWay(clock);
    this.#inbox = inbox;
    this.#runs = runs;
    this.#questions = questions;
    inbox.on("finished", (key) => {
      if (inbox.of(key).length === 0) this.setWaits(key, []);
    });
  }

  busyKeys(): string[] {
    const inRuns = this.#runs.all().flatMap((run) => (run.outcome ? [] : run.sessionKey));
    const asking = this.#questions.all().map(({ sessionKey }) => sessionKey);
    return [...new Set([...this.#inbox.sessionKeys(), ...inRuns, ...asking])];
  }

  isBusy(key: string): boolean {
    return this.#inbox.of(key).length > 0 || this.#runs.of(key).length > 0 || this.#questions.of(key).length > 0;
  }

  /** For a refusal to a person, who sees an answer before its bookkeeping is done. That gets a moment to end. */
  async staysBusy(key: string): Promise<boolean> {
    const running = this.#running.get(key);
    if (running?.turn.isOver) await within(this.#clock, BOOKKEEPING_MS, running.settled);
    return this.isBusy(key);
  }

  isBeingInterrupted(key: string): boolean {
    return this.#interruptions.has(key);
  }

  activityOf(key: string): Activity {
    const turn = this.#running.get(key)?.turn;
    const mail = this.#inbox.of(key).length;
    const waitsForChildren = mail === 0 && this.#runs.requestedBy(key).length > 0;
    const asks = this.#questions.of(key).length > 0;
    // A turn whose mail is done with only tidies up.
    const turnState = asks && mail === 0 ? undefined : turn?.view.state;
    return {
      key,
      mail,
      waits: this.waitsOf(key),
      queued: this.#queued(key),
      isLeftOver: mail > 0 && this.#inbox.of(key).every(({ runId }) => runId !== undefined && !this.#runs.get(runId)),
      awaitsApproval: turnState === "waiting-for-person" && !asks,
      turnId: turn?.id,
      speaksIn: turn?.place,
      state: turnState ?? (asks ? "waiting-for-person" : waitsForChildren ? "waiting-for-children" : "queued"),
    };
  }

  #queued(key: string): Activity["queued"] {
    const [run] = this.#runs.of(key);
    const isAdmitted = this.#waits.get(key)?.length === 0;
    if (!run?.queuesUnder || run.startedAt !== undefined || isAdmitted) return undefined;
    const order = this.#inbox.of(key)[0]?.order ?? Number.MAX_SAFE_INTEGER;
    return { agentId: run.queuesUnder, since: run.createdAt, order };
  }

  /** Why the session's next turn does not start. It is never empty. */
  waitsOf(key: string): Wait[] | undefined {
    const waits = this.#waits.get(key);
    return waits?.length ? waits : undefined;
  }

  /** False from a start, or from its first mail, until its turn has been admitted or held back. */
  knowsWaitsOf(key: string): boolean {
    return this.#waits.has(key);
  }

  setWaits(key: string, waits: Wait[]): void {
    const before = this.#waits.get(key) ?? [];
    if (this.#inbox.of(key).length > 0) this.#waits.set(key, waits);
    else this.#waits.delete(key);
    if (!isDeepStrictEqual(this.#waits.get(key) ?? [], before)) this.emit("waits", key);
  }

  /** As before its turn was first asked for. Having no waits would mean that it was admitted, past the queue. */
  forgetWaits(key: string): void {
    const had = this.waitsOf(key);
    this.#waits.delete(key);
    if (had) this.emit("waits", key);
  }

  /** Has every turn that a feature held back ask again. */
  wake(): void {
    this.emit("woken");
  }

  /** Runs `task` between two turns. */
  whenIdle<T>(key: string, task: () => Promise<T>): Promise<T> {
    return this.#underWay.add(this.#sessions.run(key, task));
  }

  /** Until `work` settles, this is the session's running turn, which an interruption ends through `abort`. */
  async track(key: string, turn: RunningTurn, abort: AbortController, work: () => Promise<void>): Promise<void> {
    const settled = deferred();
    this.#running.set(key, { turn, abort, settled: settled.promise });
    try {
      await work();
    } finally {
      this.#running.delete(key);
      settled.resolve();
    }
  }

  /** Ends the running turn, then runs `task` before any other turn can start. */
  async interrupt(key: string, ending: Interruption, task: () => Promise<void>): Promise<void> {
    this.#interruptions.set(key, (this.#interruptions.get(key) ?? 0) + 1);
    try {
      this.abortTurn(key, ending);
      await this.whenIdle(key, task);
    } finally {
      const left = (this.#interruptions.get(key) ?? 1) - 1;
      if (left > 0) this.#interruptions.set(key, left);
      else this.#interruptions.delete(key);
      this.emit("interruptionOver", key);
    }
  }

  mailOfTurn(key: string): WaitingMail[] {
    return this.#running.get(key)?.turn.mails ?? [];
  }

  abortTurn(key: string, ending: Interruption): void {
    this.#running.get(key)?.abort.abort(new Interrupted(ending));
  }

  async abortTurnOf(run: Run, ending: Interruption): Promise<void> {
    const running = this.#running.get(run.sessionKey);
    if (running?.turn.runId !== run.id) return;
    running.abort.abort(new Interrupted(ending));
    await running.settled;
  }

  /** Gives the running turns `graceMs` to end, and leaves the rest to the next start. */
  async drain(graceMs: number): Promise<void> {
    const working = [...this.#running.values()].filter(({ turn }) => turn.view.state === "working");
    await within(this.#clock, graceMs, Promise.all(working.map(({ settled }) => settled)));
    for (const { abort, turn } of this.#running.values()) {
      turn.view.close();
      abort.abort(new ShuttingDown());
    }
  }

  /** Call it after `drain`. */
  unwind(): Promise<void> {
    return this.#underWay.unwind();
  }
}
