import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { withScratchIndex } from "./scratch-index.ts";
import { Submodules } from "./submodules.ts";
import { repositoryOf } from "./worktree-git.ts";

/**
 * Takes the worktree's files from one snapshot to another. Only the paths in which the two differ are touched, and
 * neither the index nor the branch. Run again after a crash, it finishes the job.
 */
export async function moveFiles(settings: Settings, worktree: Worktree, from: string, to: string): Promise<void> {
  const repository = await repositoryOf(settings, worktree);
  const submodules = new Submodules(worktree, repository);
  await submodules.clearDropped(from, to);
  await withScratchIndex(settings, worktree, repository, async (git) => {
    await git.run(["read-tree", from]);
    await git.run(["read-tree", "--reset", "-u", from, to]);
  });
  await submodules.fill(to);
}
