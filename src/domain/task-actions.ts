import { ACTIONS, type ActionName, type ActionRule } from "./actions.ts";
import { isTurnRunning, type Task, type TaskState } from "./task.ts";

const REASONS: Record<TaskState, string> = {
  preparing: "This task is not set up yet. Write in its thread to start it.",
  waiting: "This task has not started its turn yet. Wait for it, or `/stop` it.",
  open: "That does not apply to this task any more. Look at its card.",
  shipping: "This change is being shipped. Wait until its card says how it went, or `/stop` it.",
  proposed: "That does not apply to a task with a pull request. Look at its card.",
  merged: "This task is merged, and has no changes since. Write in its thread to go on.",
  discarded: "This task is discarded. Tap Restore on its card to bring it back.",
};

/** Why the task's state rules out the action, if it does. The card shows a button only where this gives nothing. */
export function whyNotNow(task: Task, action: ActionName): string | undefined {
  const { states, needsRest }: ActionRule = ACTIONS[action];
  if (needsRest && isTurnRunning(task) && !task.operation && task.state !== "waiting")
    return "A turn is running in this worktree. Wait for it, or `/stop` it, and try again.";
  if (states && !states.includes(task.state)) return REASONS[task.state];
  if (needsRest && task.operation) return "Bobbin is still moving this task's files. Try again in a moment.";
  return undefined;
}
