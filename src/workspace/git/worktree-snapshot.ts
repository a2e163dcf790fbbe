import { mkdtemp, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { withFile } from "../files/files.ts";
import { gitInside, type Repository } from "./worktree-git.ts";

const CHANGED = ["diff-files", "-z", "--name-only", "--ignore-submodules=dirty"];
const NEW = ["ls-files", "-z", "--others", "--exclude-standard"];

/** What a snapshot has as the commit `asIn` has it, whatever the worktree holds. */
export interface LeftOut {
  /** Files and folders, from the worktree's top. */
  paths: string[];
  /** At any depth. */
  folderName: string;
  asIn: string;
}

function pathspecsOf(leftOut: LeftOut | undefined, ...magic: string[]): string[] {
  if (!leftOut) return [];
  const paths = leftOut.paths.map((path) => `:(${["literal", ...magic]})${path}`);
  return ["--", `:(${["glob", ...magic]})**/${leftOut.folderName}/**`, ...paths];
}

/**
 * Stores the worktree's files as a git tree, and gives its id. Its index and its branch are not touched. Ignored files
 * and untracked nested repositories are left out.
 */
export async function snapshotWorktree(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  leftOut?: LeftOut,
): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "bobbin-index-"));
  try {
    const index = join(folder, "index");
    await withFile(join(repository.ownDir, "index"), async (real) => {
      const { atime, mtime } = await real.stat();
      await writeFile(index, real.createReadStream({ autoClose: false }));
      // Git rereads the files that are as new as the index. A fresh date would hide a quick edit.
      await utimes(index, atime, new Date(mtime.getTime() - 1));
    });
    const git = await gitInside(settings, worktree, repository, index);
    // Not `git add`, which would run git in a nested repository, under a config that an agent wrote.
    const update = async (listing: string[], ...how: string[]): Promise<void> => {
      const paths = await git.bytes([...listing, ...pathspecsOf(leftOut, "exclude")]);
      if (paths.length > 0) await git.run(["update-index", ...how, "-z", "--stdin"], paths);
    };
    await update([...CHANGED, "--diff-filter=D"], "--force-remove");
    await update(CHANGED, "--add", "--remove");
    await update(NEW, "--add");
    if (leftOut) {
      // An agent may have staged or committed them.
      const which = [leftOut.asIn, ...pathspecsOf(leftOut)];
      if (await git.run(["diff-index", "--cached", "--name-only", ...which]))
        await git.run(["reset", "--quiet", ...which]);
    }
    return await git.run(["write-tree"]);
  } finally {
    await rm(folder, { recursive: true });
  }
}
