import { mkdtemp, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import type { Worktree } from "../sessions/session.ts";
import { exists, withFile } from "./files.ts";
import type { Git } from "./git.ts";
import { gitInside, repositoryOf } from "./worktree-git.ts";

const MOST_PATCH_BYTES = 8 * 2 ** 20;
/** To see whether a nested repository is dirty, git would run in it, under a config that an agent wrote. */
const DIFF = [
  "diff",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--no-renames",
  "--ignore-submodules=dirty",
  "--submodule=short",
  "--src-prefix=a/",
  "--dst-prefix=b/",
];

export interface WorktreeDiff {
  /** A binary file counts no lines. */
  files: { path: string; added: number; removed: number }[];
  patch: string;
  truncated: boolean;
}

/** Everything since the branch point, committed or not, new files included. */
export async function diffWorktree(settings: Settings, worktree: Worktree): Promise<WorktreeDiff> {
  const repository = await repositoryOf(settings, worktree);
  if (!(await exists(worktree.path))) {
    const tip = await repository.git.commitOf(`refs/heads/${worktree.branch}`);
    return compare(repository.git, [worktree.base, tip ?? worktree.base]);
  }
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
    const untracked = (await git.run(["ls-files", "-z", "--others", "--exclude-standard"])).split("\0");
    const newFiles = untracked.filter((path) => path && !path.endsWith("/")).map((path) => `:(literal)${path}`);
    if (newFiles.length > 0) {
      await git.run(["add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"], newFiles.join("\0"));
    }
    return await compare(git, [worktree.base]);
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function compare(git: Git, commits: string[]): Promise<WorktreeDiff> {
  const counts = await git.run([...DIFF, "--numstat", "-z", ...commits, "--"]);
  const files = [...counts.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]+)\0/g)].map(([, added, removed, path = ""]) => ({
    path,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
  }));
  const { stdout, truncated } = await git.bounded([...DIFF, ...commits, "--"], { maxBytes: MOST_PATCH_BYTES });
  return { files, patch: truncated ? stdout.slice(0, stdout.lastIndexOf("\n") + 1) : stdout, truncated };
}
