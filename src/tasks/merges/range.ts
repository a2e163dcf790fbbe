import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Merge } from "../../domain/merge.ts";
import type { Project } from "../../domain/project.ts";
import type { Git } from "../../workspace/git/git.ts";
import { isReachable } from "../../workspace/git/worktree-base.ts";
import type { TaskHost } from "../context.ts";
import type { Authorship } from "../forges/forge.ts";
import { forgeOf, shortCommit } from "../pull-requests/records.ts";

/** What a merge added to the base. */
export interface MergedRange {
  /** Where the base was until then. */
  before: string;
  /** Newest first. Only a rebased pull request has several. */
  commits: string[];
}

/** `tip` is the base's, freshly fetched. */
export async function rangeOf(
  host: TaskHost,
  project: Project,
  git: Git,
  { commit, branch, pullRequest }: Merge,
  tip: string,
): Promise<MergedRange> {
  if (!(await git.commitOf(commit)) || !(await isReachable(git, commit, [tip])))
    throw new Refusal(`${shortCommit(commit)} is no longer on ${quote(branch, 60)}, so there is nothing to revert.`);
  const isMergeCommit = await git.commitOf(`${commit}^2`);
  const own = pullRequest && !isMergeCommit ? await (await forgeOf(host, project)).commitsOf(pullRequest.number) : [];
  const rebased = own.length > 1 ? await copiesOf(git, own, commit) : [];
  const commits = rebased.length > 0 ? rebased : [commit];
  return { before: await git.run(["rev-parse", `${commits.at(-1)}^`]), commits };
}

/** No forge says how it merged. A rebase keeps each commit's author and date, and a squash has a new date. */
async function copiesOf(git: Git, originals: Authorship[], last: string): Promise<string[]> {
  const left = originals.map(({ email, at }) => `${at / 1000} ${email}`);
  const listing = ["--first-parent", "--no-commit-header", `--max-count=${left.length}`, "--format=%H %at %ae"];
  const copies: string[] = [];
  for (const line of (await git.run(["rev-list", ...listing, last, "--"])).split("\n")) {
    const [commit = "", ...authorship] = line.split(" ");
    const index = left.indexOf(authorship.join(" "));
    if (index < 0) break;
    left.splice(index, 1);
    copies.push(commit);
  }
  return copies;
}
