import { realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { unlessMissing } from "../files/files.ts";
import { Git } from "./git.ts";

export interface Repository {
  /** Runs in the checkout. */
  git: Git;
  /** The checkout's `.git`. */
  commonDir: string;
  /** The folder in it that holds the worktree's index and HEAD. */
  ownDir: string;
}

/** Asks the checkout, never the worktree's `.git` file, which lies within an agent's reach. */
export async function repositoryOf(settings: Settings, worktree: Worktree): Promise<Repository> {
  const git = await Git.open(settings, worktree.repository);
  const commonDir = await realpath(await commonDirOf(git));
  return { git, commonDir, ownDir: join(commonDir, "worktrees", basename(worktree.path)) };
}

/** Nearly every step of a task asks, so for an ordinary checkout it takes no process. */
async function commonDirOf(git: Git): Promise<string> {
  const own = join(git.cwd, ".git");
  if ((await unlessMissing(stat(own)))?.isDirectory()) return own;
  return git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
}

export function gitInside(settings: Settings, { path }: Worktree, { ownDir }: Repository): Promise<Git> {
  return Git.open(settings, path, {
    GIT_DIR: ownDir,
    GIT_WORK_TREE: path,
    GIT_INDEX_FILE: join(ownDir, "index"),
  });
}
