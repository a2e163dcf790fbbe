import { setImmediate } from "node:timers/promises";
import { Refusal, ShuttingDown, throwIfShuttingDown } from "../base/errors.ts";
import { callsOf, type EndEntry } from "../domain/entry.ts";
import type { Ending } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import type { LimitReport } from "../domain/usage-limit.ts";
import { LimitReached } from "../runtimes/limit-reached.ts";
import { withReportsKept } from "../runtimes/native/step-limit.ts";
import type { Runtimes } from "../runtimes/runtimes.ts";
import { refuseDamaged } from "../store/damaged-session.ts";
import { Damaged } from "../store/failures.ts";
import type { WorkerServices } from "../transport/services.ts";
import type { HostContext } from "./lifecycle/feature.ts";
import { type PeerParts, TurnPeers } from "./peers/turn-peers.ts";
import { nextBatch, unsettledBatch } from "./queue/batch.ts";
import { Interrupted, type Interruption } from "./queue/interruption.ts";
import type { Archive } from "./runs/archive.ts";
import { withSandboxDecided } from "./spawn/default-sandbox.ts";
import { codingAgentOf } from "./spawn/no-model.ts";
import { ASKING } from "./standing-questions.ts";
import { ActiveTurn, type TurnParts } from "./turn/active-turn.ts";
import type { Admission } from "./turn/admission.ts";
import { ConcurrencyLimits } from "./turn/concurrency.ts";
import { displayOf, endPostOf, pausePostOf } from "./turn/end-post.ts";

const MAX_INTERRUPTIONS = 3;

interface Parts extends TurnParts, PeerParts, Pick<HostContext, "workload" | "transcripts"> {
  admission: Admission;
  archive: Archive;
  runtimes: Runtimes;
}

/**
 * One turn, from its mail to its announce. Each step is stored first and is harmless when repeated, so a turn that
 * Bobbin stopped in takes this same path again.
 */
export class TurnPipeline {
  readonly #services: WorkerServices;
  readonly #parts: Parts;
  readonly #limits: ConcurrencyLimits;

  constructor(services: WorkerServices, parts: Parts) {
    this.#services = services;
    this.#parts = parts;
    this.#limits = new ConcurrencyLimits(services);
  }

  /** The caller holds the session's lock. `mayStart` is asked at the last moment, as a stop may have come meanwhile. */
  async takeTurn(key: string, mayStart: () => boolean): Promise<"held" | undefined> {
    const { workload, archive, sessions, admission } = this.#parts;
    const session = await sessions.get(key);
    if (!(await admission.admit(session))) return "held";
    const abort = new AbortController();
    const turn = await this.#takeMail(session, abort, mayStart);
    if (!turn) return undefined;
    await workload.track(key, turn, abort, async () => {
      // A stop that came since `mayStart` found no turn to abort.
      if (!mayStart()) return;
      try {
        const end = await this.#endOf(turn);
        if (end instanceof LimitReached) return await this.#park(turn, end.report);
        const ending = await this.#settle(turn, end);
        await this.#announce(turn, ending);
        if (ending.asks) await this.#releaseAgent(key);
      } catch (error) {
        await this.#giveUpIfDamaged(turn, error);
      }
    });
    await archive.review(key);
    return undefined;
  }

  // 1. Take mail: that of a turn which was begun before a restart, else the next batch.

  async #takeMail(session: Session, abort: AbortController, mayStart: () => boolean): Promise<ActiveTurn | undefined> {
    const { sessions, inbox, runs, steps, transcripts } = this.#parts;
    const refusedPayers = await steps.refusedPayers();
    const { key } = session;
    const thread = await sessions.threadOf(key);
    const transcript = await transcripts.of(session);
    if (!mayStart()) return undefined;

    const waiting = inbox.of(key);
    const unsettled = unsettledBatch(transcript, waiting);
    const mails = unsettled?.mails ?? nextBatch(waiting, refusedPayers, session.queueMode);
    const runId = mails[0]?.runId;
    // Mail for a run that has ended meanwhile: a stopped task, or a late report to a failed parent.
    if (runId !== undefined && !runs.get(runId)) {
      if (!unsettled) {
        if (session.atStepLimit) await sessions.update(key, (latest) => withReportsKept(latest, mails));
        return void (await inbox.finish(mails));
      }
      // Its turn had begun, and may have left a draft or a progress message to close.
      abort.abort(new Interrupted({ status: session.lastStatus ?? "error", stopped: session.lastStopped }));
    }
    const setting = { ...unsettled, mails, session, transcript, thread, signal: abort.signal };
    return new ActiveTurn(this.#services, this.#parts, { ...setting, slots: this.#limits.slotsOf(session) });
  }

  /** The end that was stored before a restart, else the one that steps 2 and 3 come to, unless they meet a limit. */
  async #endOf(turn: ActiveTurn): Promise<EndEntry | LimitReached> {
    const { entries } = turn;
    for (const entry of entries) if (entry.kind === "assistant") await turn.replies.add(entry);
    const stored = entries.find((entry) => entry.kind === "end");
    if (stored) return stored;

    let ending: Ending;
    try {
      ending = (await this.#prepare(turn)) ?? (await this.#run(turn));
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      if (error instanceof LimitReached && !turn.signal.aborted) return error;
      ending = turn.signal.aborted ? { status: "error" } : this.#endingOf(error, turn);
    } finally {
      await turn.close();
    }
    return this.#storeEnd(turn, ending);
  }

  // 2. Prepare: a slot, the folder, the features' steps and the prompt. Returns an ending where the turn is not to run.

  async #prepare(turn: ActiveTurn): Promise<Ending | undefined> {
    const { clock, bus } = this.#services;
    const { runs, steps, standing } = this.#parts;
    const heading = { turnId: turn.id, sessionKey: turn.session.key };
    const display = displayOf(turn, runs);
    if (display) turn.view.start({ ...heading, ...display }, turn.startedAt);
    await turn.takeSlot();
    turn.signal.throwIfAborted();
    bus.publish("lifecycle", { type: "turn-started", ...heading });

    await steps.openSession(turn.session);
    const run = runs.get(turn.runId);
    if (run && run.startedAt === undefined) await runs.update(run.id, () => ({ startedAt: clock.now() }));
    if (!turn.resumed) await turn.storePrompt(turn.mails);
    else if (await standing.resume(turn.session.key, turn.id)) return ASKING;
    else if (wasInterruptedTooOften(turn)) {
      const reason = "Bobbin was stopped three times during this turn, and has given it up. Send the message again.";
      return { status: "unknown", reason };
    } else await turn.transcript.append({ kind: "resumed", at: clock.now() });
    if (turn.refusal) throw turn.refusal;
    await steps.run((feature) => feature.beforeTurn?.(turn));
    return undefined;
  }

  // 3. Run: the native loop, or a coding agent.

  async #run(turn: ActiveTurn): Promise<Ending> {
    const { runtimes, steps } = this.#parts;
    refuseDamaged(turn.session, turn.transcript);
    // Keys and rules can change between two starts, and a channel's session outlives them.
    const chosen = codingAgentOf(this.#services.settings, turn.session);
    const acp = await withSandboxDecided(this.#services, { ...turn.session, acp: chosen });
    if (acp !== turn.session.acp) {
      await (await runtimes.acpIfLoaded())?.release(turn.session.key);
      await turn.update(() => ({ acp, context: undefined }));
    }
    const ending = await runtimes.run(turn, new TurnPeers(this.#services, this.#parts, turn));
    if (ending.status === "success" && !turn.signal.aborted)
      await steps.run((feature) => feature.beforeTurnEnds?.(turn));
    return ending;
  }

  #endingOf(error: unknown, turn: ActiveTurn): Ending {
    if (error instanceof Refusal) return { status: "error", reason: error.message };
    this.#services.log.error({ err: error, session: turn.session.key }, "A turn failed.");
    return { status: "error", reason: "Bobbin hit a fault of its own; its log has the details. Try again." };
  }

  async #storeEnd(turn: ActiveTurn, own: Ending): Promise<EndEntry> {
    const { clock, settings } = this.#services;
    throwIfShuttingDown(turn.signal);
    const { reason } = turn.signal;
    if (turn.entries.length === 0) await turn.storePrompt(turn.mails);
    // What people have already seen streaming stays, in the thread and in the transcript.
    const { streaming } = turn.replies;
    if (streaming.trim()) await turn.say({ kind: "assistant", parts: [{ type: "text", text: streaming }] });
    const ending = reason instanceof Interrupted ? reason.ending : own;
    const asks = ending.status === "success" && this.#parts.standing.of(turn.session.key).length > 0;
    const end: EndEntry = { kind: "end", at: clock.now(), ...(asks ? ASKING : ending) };
    await turn.transcript.append(settings.secrets.hideIn(end));
    return end;
  }

  /** The turn is left unsettled, as by a restart, and so goes on by the same path. */
  async #park(turn: ActiveTurn, report: LimitReport): Promise<void> {
    const { poster, clock, settings } = this.#services;
    const { questions, runs, steps, runtimes } = this.#parts;
    const { key } = turn.session;
    await turn.transcript.append({ kind: "parked", at: clock.now() });
    if (turn.runId) await runs.update(turn.runId, () => ({ parkedUsage: turn.usage }));
    await questions.lapse((each) => each === key);
    const display = displayOf(turn, runs);
    if (display) {
      const post = pausePostOf(turn, display, clock.now() - turn.startedAt, runs);
      await poster.post(`${turn.id}/parked/${turn.transcript.length}`, display.place, post, turn.source);
    }
    await (await runtimes.acpIfLoaded())?.release(key);
    await steps.afterParking(turn, settings.secrets.hideIn(report));
  }

  // 4. Settle: post the answer, then run the features' steps and bring the session's record up to date.

  async #settle(turn: ActiveTurn, { kind: _, at, ...ending }: EndEntry): Promise<Interruption> {
    const { poster, clock, bus } = this.#services;
    const { questions, standing, runs, steps } = this.#parts;
    const result = { ending, elapsedMs: at - turn.startedAt };
    await questions.lapse((key) => key === turn.session.key);
    if (ending.status !== "success") await standing.close(turn.session.key, (asked) => asked.turn.id === turn.id);
    const display = displayOf(turn, runs);
    if (display)
      await poster.post(`${turn.id}/end`, display.place, endPostOf(turn, display, result, runs), turn.source);
    // SQLite's writes block, so the answer gets to leave before the bookkeeping. That takes two turns of the event
    // loop, as the HTTP client spends one on checking an idle socket.
    await setImmediate();
    await setImmediate();

    await steps.afterTurn(turn, ending);
    // The steps skip work for an aborted turn, such as its check.
    throwIfShuttingDown(turn.signal);
    await turn.update(() => ({
      lastTurnAt: clock.now(),
      lastStatus: ending.status,
      lastStopped: ending.stopped,
      archivedAt: undefined,
    }));
    bus.publish("lifecycle", { type: "turn-ended", sessionKey: turn.session.key, turnId: turn.id, ...result });
    return ending;
  }

  // 5. Announce: end the turn's run, unless it still waits for something. Only then is the mail done with.

  async #announce(turn: ActiveTurn, ending: Interruption): Promise<void> {
    await this.#parts.endings.afterTurn(turn, ending);
    await this.#parts.inbox.finish(turn.mails);
  }

  /** An answer may take all night. */
  async #releaseAgent(key: string): Promise<void> {
    const { inbox, runtimes } = this.#parts;
    if (inbox.of(key).length === 0) await (await runtimes.acpIfLoaded())?.release(key);
  }

  /** Not even the turn's end could be stored, and another try would fare no better. */
  async #giveUpIfDamaged(turn: ActiveTurn, error: unknown): Promise<void> {
    if (!(error instanceof Damaged)) throw error;
    this.#parts.transcripts.forget(turn.session.key);
    const text = `That was not answered. ${error.message}`;
    if (turn.place) await this.#services.poster.post(`${turn.id}/damaged`, turn.place, { kind: "notice", text });
    await this.#parts.inbox.finish(turn.mails);
  }
}

/** A turn that itself brings Bobbin down must not do so for ever. */
function wasInterruptedTooOften(turn: ActiveTurn): boolean {
  // Going on after a usage limit is no interruption.
  const parkedAt = turn.entries.findLastIndex(({ kind }) => kind === "parked");
  const entries = turn.entries.slice(parkedAt < 0 ? 0 : parkedAt + 2);
  const steps = entries.filter((entry) => entry.kind !== "resumed");
  const last = steps.at(-1);
  const hasAnswered = last?.kind === "assistant" && callsOf(last).length === 0;
  return !hasAnswered && entries.length - steps.length + 1 >= MAX_INTERRUPTIONS;
}
