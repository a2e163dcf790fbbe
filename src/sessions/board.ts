import { DAY } from "../base/clock.ts";
import type { Activity, ActivityState } from "../domain/activity.ts";
import type { Run } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import { type Task, taskIdOf } from "../domain/task.ts";
import { type Section, statusOf } from "../domain/task-status.ts";
import { isLimitForPerson, mainWaitOf, type Wait } from "../domain/wait.ts";
import { audiencesFor, canReach, type Viewpoint } from "./reach.ts";

export const DONE_DAYS = 7;
export const MOST_DONE = 50;

const ACTIVITY_SECTIONS: Record<ActivityState, Section> = {
  "waiting-for-person": "needs-you",
  working: "working",
  queued: "waiting",
  "waiting-for-children": "waiting",
  "waiting-for-model": "waiting",
};

const sectionOf = (state: ActivityState, waits: Wait[] | undefined): Section =>
  isLimitForPerson(mainWaitOf(waits)) ? "needs-you" : ACTIVITY_SECTIONS[state];

/** A task, a run outside any task, or a turn that a message started. `state` is what its session does now. */
export type BoardEntry = { section: Section; since: number; wait?: Wait } & (
  | { kind: "task"; task: Task; session: Session }
  | { kind: "run"; run: Run; state?: ActivityState }
  | { kind: "turn"; session: Session; state: ActivityState }
);

/** All open work within reach, and the latest that is done. Newest first. */
export async function boardFor(viewpoint: Viewpoint): Promise<{ entries: BoardEntry[]; isCut: boolean }> {
  const { store, sessions, clock } = viewpoint.bot;
  const [{ tasks, runs }, activity] = await Promise.all([
    store.board.listFor(audiencesFor(viewpoint), clock.now() - DONE_DAYS * DAY, MOST_DONE + 1),
    sessions.activity(),
  ]);
  // Work is listed for those who reached its session at the time, which may have moved since.
  const keys = new Set([...[...tasks, ...runs].map(({ sessionKey }) => sessionKey), ...activity.keys()]);
  const found = await sessions.records.findAll(keys);
  const reached = new Map(found.filter((each) => canReach(viewpoint, each)).map((each) => [each.key, each]));

  const entries: BoardEntry[] = [];
  const shownTasks = new Set<string>();
  for (const task of tasks) {
    const session = reached.get(task.sessionKey);
    if (!session) continue;
    shownTasks.add(task.id);
    entries.push({ kind: "task", task, session, section: statusOf(task).section, since: task.since });
  }
  // A task's status covers the work in its worktree, and a review until that has a question.
  const isInTask = ({ key, worktree, reviewId }: Session): boolean =>
    reviewId
      ? activity.get(key)?.state !== "waiting-for-person" && !activity.get(key)?.waits?.some(isLimitForPerson)
      : worktree !== undefined && shownTasks.has(taskIdOf(worktree));

  for (const run of runs) {
    const session = reached.get(run.sessionKey);
    if (session && !isInTask(session)) entries.push(runEntry(run, activity.get(run.sessionKey)));
  }
  const inRun = new Set(runs.flatMap((run) => (run.outcome ? [] : run.sessionKey)));
  for (const [key, { state, waits }] of activity) {
    const session = reached.get(key);
    if (!session || inRun.has(key) || isInTask(session)) continue;
    const since = session.lastTurnAt ?? session.createdAt;
    entries.push({ kind: "turn", session, state, wait: mainWaitOf(waits), section: sectionOf(state, waits), since });
  }

  entries.sort((a, b) => b.since - a.since);
  const older = new Set(entries.filter(({ section }) => section === "done").slice(MOST_DONE));
  return { entries: entries.filter((entry) => !older.has(entry)), isCut: older.size > 0 };
}

function runEntry(run: Run, activity: Activity | undefined): BoardEntry {
  if (run.outcome) return { kind: "run", run, section: "done", since: run.outcome.endedAt };
  const { state, waits } = activity ?? {};
  const isBehindAnother = run.startedAt === undefined;
  const own = isBehindAnother && state !== "waiting-for-person" ? "queued" : (state ?? "working");
  return {
    kind: "run",
    run,
    state: own,
    wait: mainWaitOf(waits),
    section: sectionOf(own, waits),
    since: run.createdAt,
  };
}
