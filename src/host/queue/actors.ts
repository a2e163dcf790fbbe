import { MINUTE } from "../../base/clock.ts";
import { Deadlines } from "../../base/deadlines.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { deferred, within } from "../../base/waiting.ts";
import { agentOf } from "../../config/agents.ts";
import type { Activity } from "../../domain/activity.ts";
import type { Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import { Damaged } from "../../store/failures.ts";
import type { Transcript } from "../../store/transcript.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { Interruption } from "../runs/endings.ts";
import { ActiveTurn, type TurnParts } from "../turn/active-turn.ts";
import { Interrupted } from "../turn/runner.ts";
import { nextBatch, unsettledBatch } from "./batch.ts";

const TRANSCRIPT_KEPT = 5 * MINUTE;

interface Hooks {
  /** Runs the turn and acts on its ending. Its mail is finished afterwards. */
  play(turn: ActiveTurn): Promise<void>;
  afterTurn(sessionKey: string): Promise<void>;
  /** Ends the session's processes. */
  release(session: Session): Promise<void>;
}

interface Current {
  turn: ActiveTurn;
  abort: AbortController;
  settled: Promise<void>;
}

/** Runs each session's turns one at a time, for as long as it has mail. */
export class Actors {
  readonly #lanes = new KeyedMutex();
  readonly #awake = new Set<string>();
  readonly #current = new Map<string, Current>();
  /** Sessions that are being stopped: no turn of theirs may start. */
  readonly #held = new Map<string, number>();
  readonly #transcripts = new Map<string, Transcript>();
  readonly #slots = new Map<string, Semaphore>();
  readonly #forgetting: Deadlines;
  readonly #services: WorkerServices;
  readonly #parts: TurnParts;
  readonly #hooks: Hooks;
  #running = false;

  constructor(services: WorkerServices, parts: TurnParts, hooks: Hooks) {
    this.#services = services;
    this.#parts = parts;
    this.#hooks = hooks;
    this.#forgetting = new Deadlines(services.clock, (key) => this.#transcripts.delete(key));
    parts.inbox.on("mail", ({ sessionKey }) => this.#wake(sessionKey));
  }

  start(): void {
    this.#running = true;
    this.#forgetting.start();
    for (const key of this.#parts.inbox.sessionKeys()) this.#wake(key);
  }

  /** Starts no more turns, gives the running ones `graceMs` to end, and leaves the rest to the next start. */
  async drain(graceMs: number): Promise<void> {
    this.#running = false;
    this.#forgetting.stop();
    const working = [...this.#current.values()].filter(({ turn }) => turn.view.state === "working");
    await within(this.#services.clock, graceMs, Promise.all(working.map(({ settled }) => settled)));
    for (const { abort, turn } of this.#current.values()) {
      turn.view.close();
      abort.abort(new ShuttingDown());
    }
  }

  busyKeys(): string[] {
    const { inbox, runs } = this.#parts;
    return [...new Set([...inbox.sessionKeys(), ...runs.all().flatMap((run) => (run.outcome ? [] : run.sessionKey))])];
  }

  isBusy(key: string): boolean {
    return this.#parts.inbox.of(key).length > 0 || this.#parts.runs.of(key).length > 0;
  }

  activityOf(key: string): Activity {
    const turn = this.#current.get(key)?.turn;
    const mail = this.#parts.inbox.of(key).length;
    const waitsForChildren = mail === 0 && this.#parts.runs.requestedBy(key).length > 0;
    return {
      key,
      mail,
      turnId: turn?.id,
      speaksIn: turn?.place,
      state: turn?.view.state ?? (waitsForChildren ? "waiting-for-children" : "queued"),
    };
  }

  /** Runs `task` between two turns. */
  whenIdle<T>(key: string, task: () => Promise<T>): Promise<T> {
    return this.#lanes.run(key, task);
  }

  /** Ends the running turn, then runs `task` before any other turn can start. */
  async interrupt(key: string, ending: Interruption, task: () => Promise<void>): Promise<void> {
    this.#held.set(key, (this.#held.get(key) ?? 0) + 1);
    try {
      this.#current.get(key)?.abort.abort(new Interrupted(ending));
      await this.whenIdle(key, task);
    } finally {
      const holds = (this.#held.get(key) ?? 1) - 1;
      if (holds > 0) this.#held.set(key, holds);
      else this.#held.delete(key);
      this.#wake(key);
    }
  }

  async abortTurnOf(run: Run, ending: Interruption): Promise<void> {
    const current = this.#current.get(run.sessionKey);
    if (current?.turn.runId !== run.id) return;
    current.abort.abort(new Interrupted(ending));
    await current.settled;
  }

  async transcriptOf(session: Session): Promise<Transcript> {
    const transcript = this.#transcripts.get(session.key) ?? (await this.#parts.records.transcriptOf(session));
    this.#transcripts.set(session.key, transcript);
    this.#forgetting.set(session.key, this.#services.clock.now() + TRANSCRIPT_KEPT);
    return transcript;
  }

  async release(session: Session): Promise<void> {
    this.#transcripts.delete(session.key);
    this.#forgetting.delete(session.key);
    await this.#hooks.release(session);
  }

  #mayStart(key: string): boolean {
    return this.#running && !this.#held.has(key) && this.#parts.inbox.of(key).length > 0;
  }

  #wake(key: string): void {
    if (this.#awake.has(key) || !this.#mayStart(key)) return;
    this.#awake.add(key);
    const turn = this.whenIdle(key, () => this.#takeTurn(key)).finally(() => this.#awake.delete(key));
    // After a fault the mail stays, and is tried again when more arrives: at once would be a busy loop.
    inBackground(
      this.#services.log,
      "running a session",
      turn.then(() => this.#wake(key)),
    );
  }

  async #takeTurn(key: string): Promise<void> {
    const { records, inbox, runs, budget } = this.#parts;
    const spentPayers = await budget.spentPayers();
    const [session, thread] = await Promise.all([records.get(key), records.threadOf(key)]);
    const transcript = await this.transcriptOf(session);
    if (!this.#mayStart(key)) return;

    const waiting = inbox.of(key);
    const unsettled = unsettledBatch(transcript, waiting);
    const mails = unsettled?.mails ?? nextBatch(waiting, spentPayers, session.queueMode);
    const runId = mails[0]?.runId;
    const abort = new AbortController();
    // Mail for a run that has ended meanwhile: a stopped task, or a late report to a failed parent.
    if (runId !== undefined && !runs.get(runId)) {
      if (!unsettled) return inbox.finish(mails);
      // Its turn had begun, and may have left a draft or a progress message to close.
      abort.abort(new Interrupted({ status: session.lastStatus ?? "error", stopped: session.lastStopped }));
    }
    const setting = { ...unsettled, mails, session, transcript, thread, signal: abort.signal };
    const turn = new ActiveTurn(this.#services, this.#parts, { ...setting, slots: this.#slotsOf(session) });
    const settled = deferred();
    this.#current.set(key, { turn, abort, settled: settled.promise });
    try {
      await this.#hooks.play(turn);
      await inbox.finish(turn.mails);
    } catch (error) {
      if (!(error instanceof Damaged)) throw error;
      // Not even the turn's end could be stored, and another try would fare no better.
      this.#transcripts.delete(key);
      const text = `That was not answered. ${error.message}`;
      if (turn.place) await this.#services.poster.post(`${turn.id}/damaged`, turn.place, { kind: "notice", text });
      await inbox.finish(turn.mails);
    } finally {
      this.#current.delete(key);
      settled.resolve();
    }
    await this.#hooks.afterTurn(key);
  }

  /** Agents share the default limit, unless their entry sets one of its own. */
  #slotsOf({ depth, acp, agentId }: Session): Semaphore | undefined {
    const { settings } = this.#services;
    const agent = settings.config.agents.list.find(({ id }) => id === agentId);
    if (depth === 0 || acp || !agent) return undefined;
    const pool = agent.subagents?.maxConcurrent === undefined ? "" : agentId;
    const slots = this.#slots.get(pool) ?? new Semaphore(agentOf(settings, agentId).subagents.maxConcurrent);
    this.#slots.set(pool, slots);
    return slots;
  }
}
