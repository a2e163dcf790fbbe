import { changeIdOf, findChange } from "../changes/records.ts";
import { type Change, checkOf } from "../domain/change.ts";
import type { Entrant, Race, Score } from "../domain/race.ts";
import { wordFor } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import type { Usage } from "../domain/usage.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { costOf } from "../league/cost.ts";
import { touchedTestsOf } from "./touched-tests.ts";

/** Brings each entrant's score up to its stored records. */
export async function scored(host: HostContext, race: Race): Promise<Race> {
  const { startedAt } = race;
  if (startedAt === undefined) return race;
  return { ...race, entrants: await Promise.all(race.entrants.map((each) => scoredEntrant(host, each, startedAt))) };
}

async function scoredEntrant(host: HostContext, entrant: Entrant, raceStartedAt: number): Promise<Entrant> {
  const { records, store, workload, clock } = host;
  const { sessionKey, runId, score: before } = entrant;
  // Asked first, so that what is read of an entrant at rest is final.
  const activity = workload.isBusy(sessionKey) ? workload.activityOf(sessionKey).state : undefined;
  const [session, run] = await Promise.all([records.find(sessionKey), store.runs.find(runId)]);
  if (!session) {
    const ended = entrant.ended ?? { at: clock.now(), stopped: true };
    return { ...entrant, ended, score: { ...before, state: before.state === "shipped" ? "shipped" : "discarded" } };
  }
  const change = await findChange(host, session);

  const isAtWork = activity !== undefined || (run !== undefined && !run.outcome);
  const end = { at: run?.outcome?.endedAt ?? clock.now(), stopped: run?.outcome?.stopped };
  const ended = entrant.ended ?? (isAtWork ? undefined : end);
  const since = run?.startedAt === undefined ? undefined : Math.max(run.startedAt, raceStartedAt);
  const elapsedMs = entrant.ended || since === undefined ? before.elapsedMs : end.at - since;

  // A worktree with nothing in it goes when its session is closed, and leaves no record.
  const isDiscarded = change ? change.discarded && change.discarded.state !== "resumed" : session.archivedAt;
  const fate = before.state === "shipped" ? "shipped" : isDiscarded && !activity ? "discarded" : undefined;
  const rest = wordFor({ status: session.lastStatus ?? "unknown", stopped: session.lastStopped });
  const state = fate ?? activity ?? (isAtWork ? "queued" : rest);
  const work = fate ? before.work : change && (await workOf(host, change, before.work));
  return { ...entrant, ended, score: { state, usage: await usageOf(host, session), elapsedMs, work } };
}

async function workOf({ settings }: HostContext, change: Change, known: Score["work"]): Promise<Score["work"]> {
  const { tree, size } = change;
  if (size.files === 0) return undefined;
  const tests = known?.tree === tree ? known.tests : await touchedTestsOf(settings, change);
  return { tree, files: size.files, added: size.added, removed: size.removed, check: checkOf(change)?.state, tests };
}

/** With its sub-agents, as far as their turns have ended. */
async function usageOf({ store }: HostContext, { key, worktree, usage }: Session): Promise<Usage> {
  const result = worktree && (await store.taskResults.find(changeIdOf(worktree)));
  return costOf(Object.values({ ...result?.usage, [key]: usage }));
}
