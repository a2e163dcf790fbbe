import type { WorkerServices } from "../../services.ts";
import { formatDuration } from "../../time/durations.ts";
import type { Actors } from "../actors.ts";
import type { Archive } from "../archive.ts";
import type { Inbox } from "../inbox.ts";
import type { Records } from "../records.ts";
import type { Ending, Outcome, Run } from "../run.ts";
import type { ActiveTurn } from "../turn/active-turn.ts";
import { addUsage } from "../usage.ts";
import type { Announcer } from "./announce.ts";
import type { Runs } from "./runs.ts";

export interface Interruption extends Ending {
  /** The requester is ending too, or gave the order itself, so the announce must not wake it. */
  quiet?: boolean;
}

interface Parts {
  records: Records;
  inbox: Inbox;
  runs: Runs;
  actors: Actors;
  announcer: Announcer;
  archive: Archive;
}

/** Every way in which a run ends. Each leads through `#end`, children first. */
export class Endings {
  readonly #services: WorkerServices;
  readonly #parts: Parts;

  constructor(services: WorkerServices, parts: Parts) {
    this.#services = services;
    this.#parts = parts;
  }

  /** A run goes on after a good turn only while it waits for children. */
  async afterTurn(turn: ActiveTurn, ending: Interruption): Promise<void> {
    const { runs } = this.#parts;
    const run = runs.get(turn.runId);
    if (!run) return;
    const { text, toolResult } = turn.results();
    if (run.lastTurnId !== turn.id) {
      const totals = { usage: addUsage(run.usage, turn.usage), lastText: text ?? run.lastText, lastTurnId: turn.id };
      await runs.update(run.id, () => totals);
    }
    if (ending.status === "success" && this.isWaiting(run, turn)) return;
    const visible = text ?? run.lastText;
    const shownIn = visible === undefined && toolResult ? undefined : turn.place;
    await this.#end(run.id, { ...ending, result: visible ?? toolResult ?? "", shownIn });
  }

  /** Whether a run has something left to hear, besides what `turn` has answered. */
  isWaiting(run: Run, turn?: ActiveTurn): boolean {
    const { runs, inbox } = this.#parts;
    const hasMail = inbox.of(run.sessionKey).some((mail) => mail.runId === run.id && !turn?.mails.includes(mail));
    return hasMail || runs.awaitedBy(run.id).length > 0;
  }

  timeOut(run: Run): Promise<void> {
    const reason = `It ran past its limit of ${formatDuration(run.timeoutMs)}. Give it a longer timeout, or a smaller task.`;
    return this.cancel(run, { status: "timeout", reason });
  }

  async cancel(run: Run, ending: Interruption): Promise<void> {
    const { actors, records } = this.#parts;
    await actors.abortTurnOf(run, ending);
    const shownIn = await records.threadOf(run.sessionKey);
    await this.#end(run.id, { ...ending, result: run.lastText ?? "", shownIn });
  }

  /** Ends a session's turn, runs and waiting mail, and those of its descendants. Gives how many sessions had any. */
  async stop(key: string, ending: Interruption): Promise<number> {
    const { actors, inbox, records, runs } = this.#parts;
    const busyBelow = async (): Promise<string[]> => {
      const busy = await records.findAll(actors.busyKeys());
      const below = busy.filter(({ lineage }) => lineage.includes(key));
      return below.sort((a, b) => a.depth - b.depth).map((session) => session.key);
    };
    const stopped = Number(actors.isBusy(key)) + (await busyBelow()).length;
    await actors.interrupt(key, ending, async () => {
      for (const below of await busyBelow()) await this.stop(below, { ...ending, quiet: true });
      for (const run of runs.of(key)) await this.cancel(run, ending);
      await inbox.finish(inbox.of(key));
    });
    return stopped;
  }

  /** The steps after the outcome is stored. A restart goes through them again. */
  async wrapUp(run: Run): Promise<void> {
    const { announcer, archive, records, runs } = this.#parts;
    if (!run.outcome) return;
    const { status } = run.outcome;
    await records.update(run.sessionKey, () => ({ lastRunId: run.id, lastStatus: status }));
    await announcer.announce(run, run.outcome);
    await archive.noteRunEnd(run);
    await runs.close(run);
    await archive.review(run.sessionKey);
  }

  async #end(runId: string, outcome: Omit<Outcome, "endedAt">): Promise<void> {
    const { runs } = this.#parts;
    const run = runs.claim(runId);
    if (!run) return;
    const reason = outcome.stopped
      ? outcome.reason
      : `Stopped, as the run that asked for it ended (${outcome.status}).`;
    const orphans = runs.awaitedBy(runId);
    await Promise.all(
      orphans.map((child) => this.cancel(child, { status: "error", stopped: true, reason, quiet: true })),
    );
    await this.wrapUp(await runs.conclude(run, { ...outcome, endedAt: this.#services.clock.now() }));
  }
}
