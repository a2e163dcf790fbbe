import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { gitInside, repositoryOf } from "./worktree-git.ts";

/**
 * Takes the worktree's files from one snapshot to another. Only the paths in which the two differ are touched, and
 * neither the index nor the branch. Run again after a crash, it finishes the job.
 */
export async function moveFiles(settings: Settings, worktree: Worktree, from: string, to: string): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "bobbin-index-"));
  try {
    const git = await gitInside(settings, worktree, await repositoryOf(settings, worktree), join(folder, "index"));
    await git.run(["read-tree", from]);
    await git.run(["read-tree", "--reset", "-u", from, to]);
  } finally {
    await rm(folder, { recursive: true });
  }
}
