import type { Worktree } from "../../domain/session.ts";
import type { Git } from "./git.ts";
import { commitTree } from "./merge-trees.ts";

/** The full name of the branch that is checked out, if one is. */
export async function currentBranch(git: Git): Promise<string | undefined> {
  return (await git.attempt(["symbolic-ref", "--quiet", "HEAD"])).stdout.trim() || undefined;
}

/** What a worktree is rebased on or merged into: where it started, that branch, and its upstream. */
export async function baseCommitsOf(checkout: Git, { base, baseBranch, branch }: Worktree): Promise<string[]> {
  if (!baseBranch || baseBranch === `refs/heads/${branch}`) return [base];
  const upstream = await checkout.run(["for-each-ref", "--format=%(upstream)", baseBranch]);
  const commits = await Promise.all([baseBranch, upstream].map((ref) => ref && checkout.commitOf(ref)));
  return [...new Set([base, ...commits.flatMap((commit) => commit || [])])];
}

/** The latest commit that `tip` shares with any of `bases`. */
export async function mergeBaseOf(git: Git, tip: string, bases: string[]): Promise<string | undefined> {
  return (await git.attempt(["merge-base", tip, ...bases])).stdout.trim() || undefined;
}

export async function isReachable(git: Git, commit: string, from: string[]): Promise<boolean> {
  return !(await git.run(["rev-list", "-n1", commit, "--not", ...from, "--"]));
}

/** Whether one of `bases` has the work of `tip`: its commits, a copy of each, or all of them squashed into one. */
export async function isMerged(git: Git, tip: string, bases: string[]): Promise<boolean> {
  if (await isReachable(git, tip, bases)) return true;
  for (const base of bases) {
    const fork = await mergeBaseOf(git, tip, [base]);
    if (!fork || fork === base) continue;
    if ((await isCopied(git, tip, base)) || (await isCopied(git, await commitTree(git, tip, fork, "Squashed"), base)))
      return true;
  }
  return false;
}

/** Compares patches. A trial merge would run the merge drivers that the repository names. */
async function isCopied(git: Git, tip: string, base: string): Promise<boolean> {
  return !(await git.run(["rev-list", "--cherry-pick", "--right-only", `${base}...${tip}`, "--"]));
}
