import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { copyIndex, withScratchIndex } from "./scratch-index.ts";
import type { Repository } from "./worktree-git.ts";

const CHANGED = ["diff-files", "-z", "--name-status", "--ignore-submodules=dirty"];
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
export function snapshotWorktree(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  leftOut?: LeftOut,
): Promise<string> {
  return withScratchIndex(settings, worktree, repository, async (git, index) => {
    await copyIndex(worktree, repository, git, index);
    const asInCommit = leftOut && [leftOut.asIn, ...pathspecsOf(leftOut)];
    const [changes, added, staged] = await Promise.all([
      git.bytes([...CHANGED, ...pathspecsOf(leftOut, "exclude")]),
      git.bytes([...NEW, ...pathspecsOf(leftOut, "exclude")]),
      // An agent may have staged or committed what is left out.
      asInCommit && git.run(["diff-index", "--cached", "--name-only", ...asInCommit]),
    ]);
    // Latin-1 keeps the bytes of a name that is not UTF-8.
    const changed = [...changes.toString("latin1").matchAll(/(\w)\0([^\0]+\0)/g)];
    const pathsOf = (areDeleted: boolean): Buffer =>
      Buffer.from(changed.map(([, status, path]) => ((status === "D") === areDeleted ? path : "")).join(""), "latin1");
    // Not `git add`, which would run git in a nested repository, under a config that an agent wrote.
    const update = async (paths: Buffer, ...how: string[]): Promise<void> => {
      if (paths.length > 0) await git.run(["update-index", ...how, "-z", "--stdin"], paths);
    };
    await update(pathsOf(true), "--force-remove");
    await update(Buffer.concat([pathsOf(false), added]), "--add", "--remove", "--replace");
    if (asInCommit && staged) await git.run(["reset", "--quiet", ...asInCommit]);
    return git.run(["write-tree"]);
  });
}
