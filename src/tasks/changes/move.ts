import { followsAfter } from "../../domain/chain.ts";
import { type FileMove, undoneTreesOf } from "../../domain/change.ts";
import type { Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import type { TaskEvent } from "../../domain/task-events.ts";
import { Git } from "../../workspace/git/git.ts";
import { adoptLeftovers } from "../../workspace/git/leftovers.ts";
import { commitTree } from "../../workspace/git/merge-trees.ts";
import { filesInTheWay } from "../../workspace/git/unversioned-files.ts";
import { gitInside, repositoryOf } from "../../workspace/git/worktree-git.ts";
import { moveFiles } from "../../workspace/git/worktree-restore.ts";
import { keepFooting } from "../chains/ref.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { idOfTaskIn } from "../records.ts";
import { keepFiles, keepUndoneTrees } from "../worktrees/kept-work.ts";
import { keepTrees, sizeOf, takeSnapshot } from "./snapshots.ts";

/**
 * Every move of a worktree's files: undo, update, merge, restore and a pull request's commits. `also` is stored in
 * the same write as the journal. Once the task's `movedFor` is the move's cause, it has been done.
 */
export async function moveWorktree(host: TaskHost, session: Session, move: FileMove, also?: TaskEvent): Promise<Task> {
  await host.tasks.report(idOfTaskIn(session), also, { type: "move-planned", move });
  return finishMove(host, session);
}

/** Carries out the journal, if there is one. Each step is harmless when repeated. */
export function finishMove(host: TaskHost, session: Session): Promise<Task> {
  const { settings, tasks } = host;
  const id = idOfTaskIn(session);
  return host.locks.files.run(id, async () => {
    const task = await tasks.get(id);
    const { worktree, move } = task;
    if (!move) return task;
    const { before, after, base = task.from } = move;
    const git = await Git.open(settings, worktree.repository);
    try {
      const paths = await filesInTheWay(settings, worktree, before, after);
      await keepFiles(host, session, {
        worktree,
        paths,
        how: "copy",
        because: "That overwrites edits that git does not have",
      });
      await moveFiles(settings, worktree, before, after);
      await adoptLeftovers(worktree, await repositoryOf(settings, worktree), base, after);
      if (move.base) await resetBranch(host, task, before, move.base);
    } catch (error) {
      // Tried again later, it would move files that have been worked on since.
      if (!host.stopping.aborted) await tasks.report(id, { type: "moved" });
      throw error;
    }
    const snapshot = await takeSnapshot(host, {
      ...task,
      from: base,
      tree: after,
      size: await sizeOf(git, base, after, await findProject(host, task.project)),
    });
    if (move.base) await keepUndoneTrees(host, session, git, undoneTreesOf(task));
    await keepTrees(git, { id, tree: snapshot.tree, steps: move.base ? [] : task.steps });
    if (task.follows) await keepFooting(git, id, followsAfter(task, move));
    return tasks.report(id, { type: "moved", snapshot });
  });
}

/** The agent is left no git work to do, so a confined one can resolve a conflict by editing files. */
async function resetBranch({ settings }: TaskHost, { worktree }: Task, tree: string, commit: string): Promise<void> {
  const git = await gitInside(settings, worktree, await repositoryOf(settings, worktree));
  const branch = `refs/heads/${worktree.branch}`;
  // The reflog keeps the files as they were, and the agent's own commits.
  const kept = await commitTree(git, tree, await git.commitOf("HEAD"), "Before moving to the new base");
  await git.run(["update-ref", "--create-reflog", "-m", "bobbin: before the new base", branch, kept]);
  await git.run(["symbolic-ref", "HEAD", branch]);
  await git.run(["reset", "--quiet", "--mixed", commit, "--"]);
}
