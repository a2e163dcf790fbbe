import { withChange } from "../changes/records.ts";
import { moveBase } from "../changes/refresh.ts";
import { takeSnapshot } from "../changes/snapshots.ts";
import type { Settings } from "../config/settings.ts";
import type { Session, Worktree } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { exists } from "../workspace/files/files.ts";
import { commitTree, mergeTrees } from "../workspace/git/merge-trees.ts";
import { gitInside, repositoryOf } from "../workspace/git/worktree-git.ts";
import { moveFilesSafely } from "../worktrees/overwriting.ts";
import type { ShipJob } from "./way.ts";

/**
 * Puts the worktree's branch on `commit`, with the files of `tree`. What was edited since the card is kept on top. The
 * agent is left no git work to do, so a confined one can resolve a conflict by editing files.
 */
export async function moveToNewBase(host: HostContext, job: ShipJob, commit: string, tree: string): Promise<void> {
  const { settings } = host;
  const { worktree } = job.ship;
  if (!(await exists(worktree.path))) return;
  await withChange(host, worktree, async (change) => {
    let { move } = job.ship;
    if (!move) {
      const { tree: before, git: checkout } = await takeSnapshot(host, job.session, change);
      const after = before === job.ship.tree ? tree : (await mergeTrees(checkout, job.ship.tree, before, tree)).tree;
      await keepInReflog(settings, worktree, before);
      move = { before, after };
      await job.save({ move });
    }
    await standOn(host, job.session, worktree, commit, move);
  });
  await moveBase(host, job.session, commit);
}

/** Before `standOn`. The branch's reflog then has the files as they were, and the agent's own commits. */
export async function keepInReflog(settings: Settings, worktree: Worktree, tree: string): Promise<void> {
  const git = await gitInside(settings, worktree, await repositoryOf(settings, worktree));
  const kept = await commitTree(git, tree, await git.commitOf("HEAD"), "Before moving to the new base");
  const branch = `refs/heads/${worktree.branch}`;
  await git.run(["update-ref", "--create-reflog", "-m", "bobbin: before the new base", branch, kept]);
}

/** Moves the files between two trees, and the branch to `commit`. Harmless when repeated. The caller holds the change's lock. */
export async function standOn(
  host: HostContext,
  session: Session,
  worktree: Worktree,
  commit: string,
  move: { before: string; after: string },
): Promise<void> {
  const { settings } = host;
  const git = await gitInside(settings, worktree, await repositoryOf(settings, worktree));
  await moveFilesSafely(host, session, worktree, move);
  await git.run(["symbolic-ref", "HEAD", `refs/heads/${worktree.branch}`]);
  await git.run(["reset", "--quiet", "--mixed", commit, "--"]);
}
