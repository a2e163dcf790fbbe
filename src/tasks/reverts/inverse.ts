import type { Revert } from "../../domain/revert.ts";
import type { Git } from "../../workspace/git/git.ts";
import { type MergedTrees, mergeTrees } from "../../workspace/git/merge-trees.ts";

/** The files of `base` without the merged change, as `git revert` would leave them. */
export function inverseOn(
  git: Git,
  { before, commit }: Pick<Revert, "before" | "commit">,
  base: string,
): Promise<MergedTrees> {
  return mergeTrees(git, commit, before, base);
}
