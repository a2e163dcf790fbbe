import type { ActivityState } from "../domain/activity.ts";
import type { Run } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import { canReach, reachableSessions, type Viewpoint } from "./reach.ts";

/** A run, or a turn that a message started. `state` is what the session does now; an ended run has none. */
export type Task = { run: Run; state?: ActivityState } | { session: Session; state: ActivityState };

const rankOf = (task: Task): number =>
  task.state === "waiting-for-person" ? 0 : "run" in task && task.run.outcome ? 2 : 1;

const startOf = (task: Task): number =>
  "run" in task ? task.run.createdAt : (task.session.lastTurnAt ?? task.session.createdAt);

/** Those that wait for a person, then the open ones, then the ended ones; the newest first in each. */
export async function reachableTasks(viewpoint: Viewpoint): Promise<Task[]> {
  const { store, sessions } = viewpoint.bot;
  const [open, done, activity, listed] = await Promise.all([
    store.tables.runs.all(),
    store.tables.tasks.all(),
    sessions.activity(),
    reachableSessions(viewpoint),
  ]);
  const all = [...new Map([...open, ...done]).values()];
  const owners = await sessions.records.findAll([...all.map(({ sessionKey }) => sessionKey), ...activity.keys()]);
  const reachable = new Set(
    [...listed, ...owners.filter((session) => canReach(viewpoint, session))].map(({ key }) => key),
  );
  const runs = all.filter(({ sessionKey }) => reachable.has(sessionKey));
  const inRun = new Set(runs.flatMap((run) => (run.outcome ? [] : run.sessionKey)));

  const tasks = runs.map(
    (run): Task => ({ run, state: run.outcome ? undefined : activity.get(run.sessionKey)?.state }),
  );
  for (const session of owners) {
    const state = activity.get(session.key)?.state;
    if (state && !inRun.has(session.key) && reachable.has(session.key)) tasks.push({ session, state });
  }
  return tasks.sort((a, b) => rankOf(a) - rankOf(b) || startOf(b) - startOf(a));
}
