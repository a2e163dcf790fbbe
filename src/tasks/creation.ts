import type { Session } from "../domain/session.ts";
import { newTask, type Task, taskIdOf } from "../domain/task.ts";
import { Git } from "../workspace/git/git.ts";
import { baseCommitsOf, mergeBaseOf } from "../workspace/git/worktree-base.ts";
import type { TaskHost } from "./context.ts";
import { worktreeOf } from "./records.ts";

/** The session's task, made now if it has none: at its spawn, or in the place of a lost record. */
export function ensureTask(host: TaskHost, session: Session): Promise<Task> {
  const worktree = worktreeOf(session);
  return host.tasks.create(taskIdOf(worktree), async () => {
    const git = await Git.open(host.settings, worktree.repository);
    const tip = session.lastTurnAt && (await git.commitOf(`refs/heads/${worktree.branch}`));
    // A branch that has been worked on may stand on a later base than it began on.
    const from = (tip && (await mergeBaseOf(git, tip, await baseCommitsOf(git, worktree)))) || worktree.base;
    const task = newTask(session, worktree, from, await git.run(["rev-parse", `${from}^{tree}`]), host.clock.now());
    // Its files may hold earlier work, which the next turn's Undo must leave alone.
    return session.lastTurnAt ? { ...task, state: "open", preparing: undefined } : task;
  });
}
