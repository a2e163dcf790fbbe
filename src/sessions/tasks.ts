import type { ActivityState } from "../domain/activity.ts";
import type { Run } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import { audiencesFor, canReach, type Viewpoint } from "./reach.ts";

/** A run, or a turn that a message started. `state` is what the session does now; an ended run has none. */
export type Task = { run: Run; state?: ActivityState } | { session: Session; state: ActivityState };

const rankOf = (task: Task): number =>
  task.state === "waiting-for-person" ? 0 : "run" in task && task.run.outcome ? 2 : 1;

const startOf = (task: Task): number =>
  "run" in task ? task.run.createdAt : (task.session.lastTurnAt ?? task.session.createdAt);

/** Those that wait for a person, then the open ones, then the ended ones; the newest first in each. */
export async function reachableTasks(viewpoint: Viewpoint): Promise<Task[]> {
  const { store, sessions } = viewpoint.bot;
  const [listed, activity] = await Promise.all([store.runs.listFor(audiencesFor(viewpoint)), sessions.activity()]);
  // A run is listed for those who reached its session at the time, which may have moved since.
  const ran = await sessions.records.findAll(listed.map(({ sessionKey }) => sessionKey));
  const left = new Set(ran.flatMap((session) => (canReach(viewpoint, session) ? [] : session.key)));
  const runs = listed.filter(({ sessionKey }) => !left.has(sessionKey));
  const busy = await sessions.records.findAll(activity.keys());
  const inRun = new Set(runs.flatMap((run) => (run.outcome ? [] : run.sessionKey)));

  const tasks = runs.map(
    (run): Task => ({ run, state: run.outcome ? undefined : activity.get(run.sessionKey)?.state }),
  );
  for (const session of busy) {
    const state = activity.get(session.key)?.state;
    if (state && !inRun.has(session.key) && canReach(viewpoint, session)) tasks.push({ session, state });
  }
  return tasks.sort((a, b) => rankOf(a) - rankOf(b) || startOf(b) - startOf(a));
}
