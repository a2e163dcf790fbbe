import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { baseNameOf, type Session } from "../../domain/session.ts";
import type { RevertOperation } from "../../domain/task.ts";
import { checkWanted } from "../../domain/task-transition.ts";
import { Git } from "../../workspace/git/git.ts";
import { handToAgent, leaveNote } from "../agent-mail.ts";
import { conflictProblem, namedFiles } from "../changes/conflicts.ts";
import { moveWorktree } from "../changes/move.ts";
import type { TaskHost } from "../context.ts";
import { shortCommit } from "../pull-requests/records.ts";
import { idOfTaskIn } from "../records.ts";
import { inverseOn } from "./inverse.ts";

/** Makes the inverse a new task's first change. Only a conflict wakes its agent. */
export async function applyRevert(host: TaskHost, session: Session, operation: RevertOperation): Promise<void> {
  try {
    await apply(host, session, operation);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const reason = `⚠️ Not reverted. ${error.message} Discard this task, and tap Revert again.`;
    await host.tasks.report(idOfTaskIn(session), { type: "ship-refused", reason, toPing: operation.by.id });
  }
}

async function apply(host: TaskHost, session: Session, { id, revert, by, place }: RevertOperation): Promise<void> {
  const { settings, tasks, poster } = host;
  const task = await tasks.get(idOfTaskIn(session));
  const git = await Git.open(settings, task.worktree.repository);
  const { tree, conflict } = await inverseOn(git, revert, task.from);
  if (task.movedFor !== id) {
    const approval = conflict ? undefined : { tree, by, place };
    const begun = { type: "revert-begun", revert: { ...revert, approval }, by } as const;
    await moveWorktree(host, session, { cause: id, before: task.tree, after: tree }, begun);
  }
  const note = `[This task reverts commit ${revert.commit}. Bobbin has made the inverse with git, and that is your change so far. What that commit did must go, and later work must stay.]`;
  await leaveNote(host, session.key, note);
  if (!conflict) return void (await tasks.decide(task.id, (latest) => [checkWanted(latest)]));

  const branch = baseNameOf(task.worktree);
  const text = `🔀 Reverting ${shortCommit(revert.commit)} conflicts with later work on ${quote(branch, 60)}, in ${namedFiles(conflict.paths)}. That goes to the agent, and then needs a new tap.`;
  await poster.post(id, place, { kind: "notice", text });
  const problem = conflictProblem(branch, conflict.report);
  await handToAgent(host, session, { id, text: problem, payer: by.id, place, purpose: "resolve-update" });
}
