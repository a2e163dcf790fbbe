import { checkOf } from "../../domain/change.ts";
import type { Entrant, Race, Score } from "../../domain/race.ts";
import type { Session } from "../../domain/session.ts";
import { type Task, taskIdOf } from "../../domain/task.ts";
import { statusNamed, statusOf } from "../../domain/task-status.ts";
import type { Usage } from "../../domain/usage.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { costOf } from "../league/cost.ts";
import { findTask } from "../records.ts";
import { provenOf } from "./ranking.ts";

/** Updates each entrant's score from its task. */
export async function scored(host: HostContext, race: Race): Promise<Race> {
  const { startedAt } = race;
  if (startedAt === undefined) return race;
  return { ...race, entrants: await Promise.all(race.entrants.map((each) => scoredEntrant(host, each, startedAt))) };
}

async function scoredEntrant(host: HostContext, entrant: Entrant, raceStartedAt: number): Promise<Entrant> {
  const { sessions, store, workload, clock } = host;
  const { sessionKey, runId, score: before } = entrant;
  // Checked first, so that the data read for an idle entrant is final.
  const isBusy = workload.isBusy(sessionKey);
  const [session, run] = await Promise.all([sessions.find(sessionKey), store.runs.find(runId)]);
  const task = session && (await findTask(host, session));
  if (!session || !task) {
    const ended = entrant.ended ?? (isBusy ? undefined : { at: clock.now(), stopped: true });
    if (session || before.isShipped) return { ...entrant, ended };
    return { ...entrant, ended, score: { ...before, status: statusNamed("discarded").words, isDiscarded: true } };
  }

  const isAtWork = isBusy || task.observed.activity !== undefined || (run !== undefined && !run.outcome);
  const end = { at: run?.outcome?.endedAt ?? clock.now(), stopped: run?.outcome?.stopped };
  const since = run?.startedAt === undefined ? undefined : Math.max(run.startedAt, raceStartedAt);
  const isShipped = before.isShipped || task.merged !== undefined;
  const isDiscarded = !isShipped && task.state === "discarded";
  // Freeze the score before a merge or a discard empties the diff.
  const isFrozen = isShipped || isDiscarded || task.operation !== undefined;
  const score: Score = {
    status: (isShipped || isDiscarded ? statusNamed(isShipped ? "merged" : "discarded") : statusOf(task)).words,
    handedTo: task.handovers?.to,
    isShipped,
    isDiscarded,
    usage: await usageOf(host, session),
    elapsedMs: entrant.ended || since === undefined ? before.elapsedMs : end.at - since,
    work: isFrozen ? before.work : workOf(task),
  };
  return { ...entrant, ended: entrant.ended ?? (isAtWork ? undefined : end), score };
}

function workOf(task: Task): Score["work"] {
  const { tree, size } = task;
  if (size.files === 0) return undefined;
  const check = checkOf(task)?.state;
  return { tree, files: size.files, added: size.added, removed: size.removed, check, ...provenOf(task) };
}

/** With its sub-agents, as far as their turns have ended. */
async function usageOf({ store }: HostContext, { key, worktree, usage }: Session): Promise<Usage> {
  const result = worktree && (await store.taskResults.find(taskIdOf(worktree)));
  return costOf(Object.values({ ...result?.usage, [key]: usage }));
}
