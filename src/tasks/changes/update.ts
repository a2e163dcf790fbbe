import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Session } from "../../domain/session.ts";
import type { Task, UpdateOperation } from "../../domain/task.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { handToAgent, leaveNote } from "../agent-mail.ts";
import { footingFor } from "../chains/footing.ts";
import { endCheck } from "../checks/check.ts";
import type { TaskHost } from "../context.ts";
import { idOfTaskIn } from "../records.ts";
import { conflictProblem, movedTo, namedFiles, refuseIfMarked } from "./conflicts.ts";
import { moveWorktree } from "./move.ts";
import { recordSnapshot } from "./snapshots.ts";

const PARTINGS = {
  drop: "had this task go on without the earlier task's change",
  keep: "made the earlier task's change part of this one",
};

/** Puts the worktree on the latest base, or the task that it follows, with its change on top. A conflict goes to the agent. */
export async function updateBase(
  host: TaskHost,
  session: Session,
  asked: UpdateOperation,
  signal: AbortSignal,
): Promise<void> {
  const stored = await host.tasks.get(idOfTaskIn(session));
  const task = stored.movedFor === asked.id ? stored : await moveToLatestBase(host, session, stored, asked, signal);
  const { by, place, branch = "", conflict } = task.operation?.kind === "update" ? task.operation : asked;
  const id = `update/${asked.id}`;
  const parting = asked.earlierChange && PARTINGS[asked.earlierChange];
  const done = `${quote(by.name, 60)} ${parting ?? `brought in the latest ${quote(branch, 60)}`}.`;
  const note = parting ? `[A person ${parting}.]` : `[${movedTo(branch)}]`;
  const text = conflict
    ? `🔀 ${done} It conflicts in ${namedFiles(conflict.paths)}, which goes to the agent.`
    : `🔄 ${done}`;
  await host.poster.post(id, place, { kind: "notice", text });
  for (const { key } of task.sessions) if (!conflict || key !== session.key) await leaveNote(host, key, note);
  if (!conflict) return;
  const problem = conflictProblem(branch, conflict.report);
  await handToAgent(host, session, { id, text: problem, payer: by.id, place, purpose: "resolve-update" });
}

async function moveToLatestBase(
  host: TaskHost,
  session: Session,
  task: Task,
  operation: UpdateOperation,
  signal: AbortSignal,
): Promise<Task> {
  const { branch, commit, follows = null } = await footingFor(host, task, operation, signal);
  // Before the check is ended, so that a second tap leaves the first one's check running.
  if (commit === task.from && !task.follows) throw new Refusal(`This task already has the latest ${quote(branch)}.`);
  await endCheck(host, task.id);
  const { from, tree: before } = await recordSnapshot(host, session);
  const git = await Git.open(host.settings, task.worktree.repository);
  await refuseIfMarked(git, before);
  const { tree: after, conflict } =
    operation.earlierChange === "keep" && task.follows?.standsOn
      ? { tree: before, conflict: undefined }
      : await mergeTrees(git, from, before, commit);
  const move = { cause: operation.id, before, after, base: commit, follows };
  try {
    return await moveWorktree(host, session, move, {
      type: "operation",
      operation: { ...operation, branch, conflict },
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(`The worktree could not move to the new base. ${error.message} Mend that, and tap Update again.`);
  }
}
