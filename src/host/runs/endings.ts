import { formatDuration } from "../../base/durations.ts";
import { count } from "../../base/text.ts";
import type { Outcome, Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import { isSilent } from "../../domain/silence.ts";
import { addUsage } from "../../domain/usage.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Interruption } from "../queue/interruption.ts";
import type { StandingQuestions } from "../standing-questions.ts";
import type { ActiveTurn } from "../turn/active-turn.ts";
import type { Announcer } from "./announce.ts";
import type { Archive } from "./archive.ts";
import { collapseBacklog } from "./collapse-backlog.ts";

type Finding = Interruption & Pick<Outcome, "result" | "shownIn" | "hasCard">;

interface Parts extends Pick<HostContext, "sessions" | "inbox" | "runs" | "workload"> {
  announcer: Announcer;
  archive: Archive;
  steps: Steps;
  standing: StandingQuestions;
}

/** Every way in which a run ends. Each leads through `#conclude`, children first. */
export class Endings {
  /** By run id, from the claim until the announce is out. */
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #services: WorkerServices;
  readonly #parts: Parts;

  constructor(services: WorkerServices, parts: Parts) {
    this.#services = services;
    this.#parts = parts;
  }

  /** A run goes on after a good turn only while it waits for children or an answer. */
  async afterTurn(turn: ActiveTurn, ending: Interruption): Promise<void> {
    const { runs } = this.#parts;
    const run = runs.get(turn.runId);
    if (!run) return;
    const { text, toolResult: lastOutput } = turn.results();
    // A call that was cut short says only why, which the announce says already.
    const toolResult = lastOutput === ending.reason ? undefined : lastOutput;
    if (run.lastTurnId !== turn.id) {
      // Silence between two reports of its children must not become the result of the whole run.
      const lastText = text === undefined || isSilent(text) ? run.lastText : text;
      const usage = addUsage(run.usage, turn.usage);
      await runs.update(run.id, () => ({ usage, parkedUsage: undefined, lastText, lastTurnId: turn.id }));
    }
    if (ending.status === "success" && this.isWaiting(run, turn)) return;
    const visible = text ?? run.lastText;
    const shownIn = visible === undefined && toolResult ? undefined : turn.place;
    const finding = { ...ending, result: visible ?? toolResult ?? "", shownIn, hasCard: turn.hasCard || undefined };
    await this.#once(run.id, (claimed) => this.#conclude(claimed, finding));
  }

  /** Whether a run still waits for mail, children or an answer, apart from the mail that `turn` has answered. */
  isWaiting(run: Run, turn?: ActiveTurn): boolean {
    const { runs, inbox, standing } = this.#parts;
    const hasMail = inbox.of(run.sessionKey).some((mail) => mail.runId === run.id && !turn?.mails.includes(mail));
    const asks = standing.of(run.sessionKey).some((asked) => asked.turn.runId === run.id);
    return hasMail || asks || runs.awaitedBy(run.id).length > 0;
  }

  timeOut(run: Run): Promise<void> {
    const reason = `It ran past its limit of ${formatDuration(run.timeoutMs)}. Give it a longer timeout, or a smaller task.`;
    return this.cancel(run, { status: "timeout", reason });
  }

  /** Resolves once the run has been announced, also where something else ended it first. */
  async cancel(run: Run, ending: Interruption): Promise<void> {
    const { workload, sessions } = this.#parts;
    // A running turn ends the run itself, with its text and its cost.
    await workload.abortTurnOf(run, ending);
    await this.#once(run.id, async (claimed) => {
      // A child's report may have started the next turn just before the claim.
      await workload.abortTurnOf(claimed, ending);
      const shownIn = await sessions.threadOf(run.sessionKey);
      await this.#conclude(claimed, { ...ending, result: claimed.lastText ?? "", shownIn });
    });
    await this.#underWay.get(run.id);
  }

  /**
   * Ends a session's turn, runs, waiting mail and posts, and those of its descendants. Returns how many sessions had
   * any.
   */
  async stop(key: string, cause: Interruption): Promise<number> {
    const { workload, sessions } = this.#parts;
    const wasBusy = workload.isBusy(key);
    const below = await this.#busyBelow(key);
    await this.#halt(key, { stoppedTree: key, ...cause });
    const stopped = [...(await sessions.findAll([key])), ...below];
    const folded = await collapseBacklog(this.#services, stopped, wasBusy);
    return Number(wasBusy) + below.length || Number(folded);
  }

  async #halt(key: string, ending: Interruption): Promise<void> {
    const { workload, runs } = this.#parts;
    await workload.interrupt(key, ending, async () => {
      const below = await this.#busyBelow(key);
      const tops = below.filter(({ lineage }) => !below.some((other) => lineage.includes(other.key)));
      // All at once, or the slot that one gives back would start its queued sibling.
      await Promise.all(tops.map((session) => this.#halt(session.key, ending)));
      for (const run of runs.of(key)) await this.cancel(run, ending);
      await this.#parts.standing.close(key);
      await this.#dropMail(key);
    });
  }

  /** The steps after the outcome is stored. A restart goes through them again. */
  async finalize(run: Run): Promise<void> {
    const { announcer, archive, sessions, runs, steps } = this.#parts;
    const { outcome } = run;
    if (!outcome) return;
    await sessions.update(run.sessionKey, () => ({
      lastRunId: run.id,
      lastStatus: outcome.status,
      lastStopped: outcome.stopped,
    }));
    await announcer.post(run, outcome);
    await steps.afterRun(run);
    await this.#countDown(run);
    await archive.noteRunEnd(run);
    // Nothing may come between these two: a requester that had heard of a run still open would wait for it for ever.
    await announcer.tellRequester(run, outcome);
    await runs.close(run);
    const { status, stopped, reason } = outcome;
    const ended = { sessionKey: run.sessionKey, runId: run.id, ending: { status, stopped, reason } };
    this.#services.bus.publish("lifecycle", { type: "run-ended", ...ended });
    await archive.review(run.sessionKey);
  }

  /** Wherever people wrote some of it, they are told that no answer will come. */
  async #dropMail(key: string): Promise<void> {
    const { inbox } = this.#parts;
    const mails = inbox.of(key);
    const written = mails.filter(({ kind }) => kind === "message");
    for (const channelId of new Set(written.map(({ place }) => place?.channelId))) {
      const there = written.filter(({ place }) => place?.channelId === channelId);
      const [mail] = there;
      if (!mail?.place) continue;
      const text = `The stop dropped ${count(there.length, "waiting message")}. Send again what still matters.`;
      await this.#services.poster.post(`dropped/${mail.id}`, mail.place, { kind: "notice", text });
    }
    await inbox.finish(mails);
  }

  /** Updates the count of runs that the requester waits for. Only the requester's own worker knows it. */
  async #countDown({ id, requester }: Run): Promise<void> {
    const { poster, worker } = this.#services;
    if (requester.kind !== "session" || !requester.place) return;
    const { key, place } = requester;
    if ((await this.#parts.sessions.find(key))?.worker !== worker) return;
    const waitingFor = this.#parts.runs.countUnreported(key, place);
    await poster.post(`waiting/${id}`, place, { kind: "waiting", sessionKey: key, waitingFor });
  }

  async #busyBelow(key: string): Promise<Session[]> {
    const { workload, sessions } = this.#parts;
    return (await sessions.findAll(workload.busyKeys())).filter(({ lineage }) => lineage.includes(key));
  }

  /** Only the first caller for a run gets to `end` it. */
  async #once(runId: string, end: (run: Run) => Promise<void>): Promise<void> {
    const run = this.#parts.runs.claim(runId);
    if (!run) return;
    const ended = end(run).finally(() => this.#underWay.delete(runId));
    this.#underWay.set(runId, ended);
    await ended;
  }

  async #conclude(run: Run, { stoppedTree, asks: _, ...finding }: Finding): Promise<void> {
    const { sessions, runs, standing } = this.#parts;
    await standing.close(run.sessionKey, ({ turn }) => turn.runId === run.id);
    const reason = finding.stopped
      ? finding.reason
      : `Stopped, as the run that asked for it ended (${finding.status}).`;
    const orphaned: Interruption = { status: "error", stopped: true, reason, stoppedTree: run.sessionKey };
    await Promise.all(runs.awaitedBy(run.id).map((child) => this.cancel(child, orphaned)));

    const requester = run.requester.kind === "session" ? await sessions.find(run.requester.key) : undefined;
    const quiet = requester !== undefined && stoppedTree !== undefined && isInTree(requester, stoppedTree);
    await this.finalize(await runs.conclude(run, { ...finding, quiet, endedAt: this.#services.clock.now() }));
  }
}

function isInTree({ key, lineage }: Session, topKey: string): boolean {
  return key === topKey || lineage.includes(topKey);
}
