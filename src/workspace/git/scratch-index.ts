import { randomUUID } from "node:crypto";
import { copyFile, mkdtemp, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SECOND } from "../../base/clock.ts";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { unlessMissing, withFile } from "../files/files.ts";
import type { Git } from "./git.ts";
import { gitInside, type Repository } from "./worktree-git.ts";

const SETTLED_AFTER = 2 * SECOND;

/** Beside the worktree, out of an agent's reach. */
export const settledIndexOf = ({ path }: Worktree): string => `${path}.index`;

/** Runs `task` on an empty index of its own. */
export async function withEmptyIndex<T>(git: Git, task: (git: Git, index: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "bobbin-index-"));
  try {
    const index = join(folder, "index");
    return await task(git.withVariables({ GIT_INDEX_FILE: index }), index);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Runs `task` with git in the worktree, on an empty index of its own. */
export async function withScratchIndex<T>(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  task: (git: Git, index: string) => Promise<T>,
): Promise<T> {
  return withEmptyIndex(await gitInside(settings, worktree, repository), task);
}

/**
 * Fills a scratch index from the worktree's own. Git rereads every file that is as new as its index, which after a
 * checkout is most of them. So they are read once, and that result is kept until the worktree's index changes.
 */
export function copyIndex(worktree: Worktree, { ownDir }: Repository, git: Git, index: string): Promise<void> {
  const settled = settledIndexOf(worktree);
  return withFile(join(ownDir, "index"), async (real) => {
    const { mtime } = await real.stat();
    // The kept copy's date also tells which index it was made from.
    const settledAt = new Date(mtime.getTime() + SETTLED_AFTER);
    if ((await unlessMissing(stat(settled)))?.mtime.getTime() === settledAt.getTime()) {
      await copyFile(settled, index);
      return utimes(index, settledAt, settledAt);
    }
    await writeFile(index, real.createReadStream({ autoClose: false }));
    // By the disk's clock, which is the one that dates the files.
    const isSettled = (await stat(index)).mtime > settledAt;
    // A fresh date would hide a quick edit.
    await utimes(index, mtime, new Date(mtime.getTime() - 1));
    if (!isSettled) return;

    await git.run(["update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh", "--force-write-index"]);
    const unfinished = `${settled}.${randomUUID()}`;
    await copyFile(index, unfinished);
    for (const path of [index, unfinished]) await utimes(path, settledAt, settledAt);
    await rename(unfinished, settled);
  });
}
