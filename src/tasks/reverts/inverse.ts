import type { Revert } from "../../domain/revert.ts";
import type { Git } from "../../workspace/git/git.ts";
import { type MergedTrees, mergeTrees } from "../../workspace/git/merge-trees.ts";

type Range = Pick<Revert, "before" | "commit">;

/** The files of `base` without the merged change, as `git revert` would leave them. */
export function inverseOn(git: Git, { before, commit }: Range, base: string): Promise<MergedTrees> {
  return mergeTrees(git, commit, before, base);
}

/** Whether the commit `tip` has lost the merged change. */
export async function isRevertedAt(git: Git, range: Range, tip: string): Promise<boolean> {
  const { tree, conflict } = await inverseOn(git, range, tip);
  // Work on the same lines, since a revert or in its place, looks like any other conflict.
  return conflict ? isRevertedInLog(git, range.commit, tip) : tree === (await git.run(["rev-parse", `${tip}^{tree}`]));
}

/** Whether a later commit says that it reverts this one, and still stands itself. */
async function isRevertedInLog(git: Git, commit: string, tip: string): Promise<boolean> {
  const later = await git.run(["rev-list", "-n1", `--grep=^This reverts commit ${commit}`, `${commit}..${tip}`, "--"]);
  return later !== "" && !(await isRevertedInLog(git, later, tip));
}
