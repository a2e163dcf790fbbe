import { DAY } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { undoneTreesOf } from "../../domain/change.ts";
import { KEPT_DAYS } from "../../domain/kept-work.ts";
import type { Session } from "../../domain/session.ts";
import { type DiscardOperation, isTurnRunning, type RestoreOperation, type Task } from "../../domain/task.ts";
import { checkWanted } from "../../domain/task-transition.ts";
import { exists } from "../../workspace/files/files.ts";
import { Git } from "../../workspace/git/git.ts";
import { commitTree } from "../../workspace/git/merge-trees.ts";
import { stashesOf } from "../../workspace/git/stashes.ts";
import { gitInside, repositoryOf } from "../../workspace/git/worktree-git.ts";
import { createWorktree, removeWorktreeAndBranch } from "../../workspace/git/worktrees.ts";
import { keepFooting } from "../chains/ref.ts";
import { endCheck } from "../checks/check.ts";
import type { TaskHost } from "../context.ts";
import { findTask, idOfTaskIn } from "../records.ts";
import { keepUndoneTrees, keepUnversionedWork } from "../worktrees/kept-work.ts";
import { ownerOf } from "../worktrees/sharing.ts";
import { snapshotForDiscard } from "./discard-room.ts";
import { moveWorktree } from "./move.ts";
import { snapshotsRefOf, takeSnapshot } from "./snapshots.ts";

export const discardedRefOf = (id: string): string => `refs/bobbin-discarded/${id}`;

/** Keeps the worktree's files as a commit on no branch, then removes it. Its sessions have been closed. */
export async function discard(host: TaskHost, session: Session, { by }: DiscardOperation): Promise<void> {
  const task = await host.tasks.get(idOfTaskIn(session));
  if (isTurnRunning(task) && !task.removed)
    throw new Refusal("A turn has just begun in this worktree. `/stop` it, and discard again.");
  await endCheck(host, task.id);
  // Closing has removed it already if nothing in it was unmerged.
  const discardedWork = task.removed ? undefined : await keepWork(host, session, task);
  const last = await noteRemoved(host, session, task, { by: by.name, discardedWork });
  if (last.discardedWork) await removeWorktreeAndBranch(host.settings, task.worktree);
}

async function keepWork(host: TaskHost, session: Session, task: Task): Promise<Task["discardedWork"]> {
  const { settings, store, clock, worker } = host;
  const { id, worktree } = task;
  if (!(await exists(worktree.path))) return undefined;
  const { from, tree } = await snapshotForDiscard(host, session, task);
  const repository = await repositoryOf(settings, worktree);
  const { git } = repository;
  const head = await (await gitInside(settings, worktree, repository)).commitOf("HEAD");
  const tips = [
    head,
    task.follows?.standsOn?.commit,
    await git.commitOf(`refs/heads/${worktree.branch}`),
    ...(await stashesOf(settings, worktree, repository)),
  ];
  const parents = [...new Set(tips.flatMap((tip) => tip ?? []))];
  const [ref, until] = [discardedRefOf(id), clock.now() + KEPT_DAYS * DAY];
  await store.keptWork.save({ id: `discarded/${id}`, worker, until, repository: worktree.repository, ref });
  await git.run([
    "update-ref",
    "--create-reflog",
    ref,
    await commitTree(git, tree, parents, `Discarded from ${worktree.branch}\n`),
  ]);
  await keepUnversionedWork(host, session, worktree);
  return { ref, from, tree, until };
}

/** Brings back a discarded worktree, on its base and with its files. */
export async function restore(
  host: TaskHost,
  session: Session,
  { id: cause, by, place }: RestoreOperation,
): Promise<void> {
  const { settings, clock, tasks, poster } = host;
  const { id, worktree, discardedWork, movedFor } = await tasks.get(idOfTaskIn(session));
  if (!discardedWork || discardedWork.until <= clock.now())
    throw new Refusal(`Its files were kept for ${KEPT_DAYS} days, and are gone. Start a new task.`);
  if (movedFor !== cause) {
    const { from, tree } = discardedWork;
    await createWorktree(settings, { ...worktree, base: from });
    const { tree: before } = await takeSnapshot(host, await tasks.get(id));
    await moveWorktree(host, session, { cause, before, after: tree, base: from });
  }
  await poster.post(`restore/${cause}`, place, { kind: "notice", text: `${quote(by.name, 60)} restored this task.` });
  await tasks.decide(id, (task) => [{ type: "restored" }, checkWanted(task)]);
}

/** A worktree goes with its last session if nothing in it is unmerged. */
export async function noteIfRemoved(host: TaskHost, session: Session, id: string): Promise<void> {
  const task = await host.tasks.get(id);
  if (!task.removed && !(await exists(task.worktree.path))) await noteRemoved(host, session, task, {});
}

async function noteRemoved(
  host: TaskHost,
  session: Session,
  task: Task,
  how: { by?: string; discardedWork?: Task["discardedWork"] },
): Promise<Task> {
  const { repository } = task.worktree;
  const git = (await exists(repository)) ? await Git.open(host.settings, repository) : undefined;
  if (git) await keepUndoneTrees(host, session, git, undoneTreesOf(task));
  const baseTree = (await git?.run(["rev-parse", `${task.from}^{tree}`])) ?? task.tree;
  if (git && task.follows) await keepFooting(git, task.id, undefined);
  await git?.run(["update-ref", "-d", snapshotsRefOf(task)]);
  return host.tasks.report(task.id, { type: "removed", baseTree, ...how });
}

/** Takes a deleted session out of a task that others share. With its last session, the task goes too. */
export async function forgetSession(host: TaskHost, session: Session): Promise<void> {
  const task = await findTask(host, session);
  if (!task) return;
  const heir = await ownerOf(host, task.worktree, session.key);
  if (heir) await host.tasks.report(task.id, { type: "session-deleted", key: session.key, heir: heir.key });
  else await host.reconcilers.task.exclusively(task.id, () => host.tasks.remove(task.id));
}
