import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { closingOnly } from "../../domain/issue-references.ts";
import type { Merge } from "../../domain/merge.ts";
import type { Revert } from "../../domain/revert.ts";
import { Git } from "../../workspace/git/git.ts";
import type { TaskHost } from "../context.ts";
import { rangeOf } from "../merges/range.ts";
import { markReverted, requireMerge } from "../merges/records.ts";
import { findProject } from "../projects/registry.ts";
import { checkoutOf, fetchBase } from "../projects/repository.ts";
import { shortCommit } from "../pull-requests/records.ts";
import { isRevertedAt } from "./inverse.ts";

export function alreadyReverted({ commit, reverted }: Merge): Refusal {
  const where = reverted?.commit ? `, in ${shortCommit(reverted.commit)}` : "";
  return new Refusal(`${shortCommit(commit)} is already reverted${where}.`);
}

export async function planRevert(host: TaskHost, mergeId: string): Promise<Revert> {
  const merge = await requireMerge(host, mergeId);
  if (merge.reverted) throw alreadyReverted(merge);
  const project = await findProject(host, merge.project);
  if (!project) throw new Refusal("This button has lapsed: its project has been removed.");
  const base = await fetchBase(host, project, host.stopping);
  if (base.branch !== merge.branch)
    throw new Refusal(`It went into ${quote(merge.branch, 60)}, which is no longer the project's base. Use git.`);
  const git = await Git.open(host.settings, await checkoutOf(host, project));
  const { before, commits } = await rangeOf(host, project, git, merge, base.commit);
  const { commit, pullRequest } = merge;

  if (await isRevertedAt(git, { before, commit }, base.commit)) {
    await markReverted(host, mergeId, {});
    throw alreadyReverted(merge);
  }
  return { mergeId, before, commit, message: messageFor(merge, commits), how: pullRequest ? "pr" : "merge" };
}

/** The revert's thread is public, so a private task's subject stays out. */
function messageFor({ commit, subject, isPrivate }: Merge, commits: string[]): string {
  const title = isPrivate ? `Revert ${commit.slice(0, 7)}` : `Revert "${closingOnly(subject)}"`;
  return [title, "", ...commits.map((each) => `This reverts commit ${each}.`)].join("\n");
}
