import { Refusal } from "../base/errors.ts";
import type { ActionName } from "../domain/actions.ts";
import type { Activity } from "../domain/activity.ts";
import { proposalOf } from "../domain/pull-request.ts";
import type { Session } from "../domain/session.ts";
import type { Observed, Task } from "../domain/task.ts";
import { whyNotNow } from "../domain/task-actions.ts";
import type { TaskEvent } from "../domain/task-events.ts";
import { transition } from "../domain/task-transition.ts";
import type { Wait } from "../domain/wait.ts";
import type { TaskHost } from "./context.ts";
import { findProject } from "./projects/registry.ts";

/** The sessions that have a turn or a run open in the task's worktree. */
export async function busySessionsOf({ workload, sessions }: TaskHost, { worktree }: Task): Promise<Session[]> {
  const busy = await sessions.findAll(workload.busyKeys());
  return busy.filter((session) => session.worktree?.path === worktree.path);
}

/** Reads what a task's status needs from other records. */
export async function observe(host: TaskHost, task: Task): Promise<TaskEvent> {
  const { settings, store, workload } = host;
  const [project, pull, reviews, sessions] = await Promise.all([
    findProject(host, task.project),
    store.pullRequests.find(task.id),
    store.reviews.listOpen(),
    busySessionsOf(host, task),
  ]);
  const busy = sessions.map(({ key }) => workload.activityOf(key));
  let activity: Observed["activity"];
  if (busy.some(({ state }) => state === "waiting-for-person")) activity = "asking";
  else if (busy.some(({ mail }) => mail > 0)) activity = "working";
  else if (busy.some(({ state }) => state === "waiting-for-children")) activity = "delegating";
  const observed = {
    activity,
    waiting: activity === "working" ? sessionWaits(host, task, busy) : undefined,
    needsCheck: Boolean(project?.check),
    isBeingReviewed: reviews.some(({ changeId }) => changeId === task.id),
    proposal: proposalOf(pull, task),
  };
  return { type: "observed", observed, checkCommand: project?.check && settings.secrets.hide(project.check) };
}

/** A task waits with its sessions only while none of them can go on. */
function sessionWaits(
  { workload }: TaskHost,
  { waiting: own = [], observed }: Task,
  busy: Activity[],
): Wait[] | undefined {
  const withMail = busy.filter(({ mail }) => mail > 0);
  // Just after a start. A status that came and went would post the card anew.
  if (withMail.some(({ key }) => !workload.knowsWaitsOf(key))) return observed.waiting;
  const waits = withMail.every(({ waits }) => waits) ? (withMail[0]?.waits ?? []) : [];
  const others = waits.filter(({ on }) => !own.some((wait) => wait.on === on));
  return others.length > 0 ? others : undefined;
}

/**
 * Refuses an action that the task's state rules out. Otherwise it applies the events that `choose` gives in the same
 * write, so that no turn and no second tap can come between the two.
 */
export function admit(
  host: TaskHost,
  id: string,
  action: ActionName,
  choose?: (task: Task) => TaskEvent | undefined,
): Promise<Task> {
  return host.tasks.decide(id, async (stored) => {
    const observed = await observe(host, stored);
    const task = transition(stored, observed, host.clock.now());
    const reason = whyNotNow(task, action);
    if (reason) throw new Refusal(reason);
    return [observed, choose?.(task)];
  });
}
