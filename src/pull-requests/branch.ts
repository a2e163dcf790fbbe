import { Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Project } from "../domain/project.ts";
import type { PullRequest } from "../domain/pull-request.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { type Base, fetchBase, fetchBranch } from "../projects/repository.ts";
import { BRANCH_FOLDER } from "../workspace/git/branch-names.ts";
import type { Git } from "../workspace/git/git.ts";

/** From the confirmed title, since the worktree's own branch may be named after private words. */
export function branchFor(title: string, shipId: string): string {
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return `${BRANCH_FOLDER}/${[...words.slice(0, 5).map((word) => word.slice(0, 12)), shipId.slice(0, 6)].join("-")}`;
}

/** The commit at the tip of its branch, if the remote has that branch. */
export function fetchTip(host: HostContext, project: Project, { branch }: PullRequest): Promise<string | undefined> {
  return fetchBranch(host, project, branch);
}

/** The branch that it was opened against, whatever the project's base is by now. */
export async function fetchItsBase(host: HostContext, project: Project, base?: string): Promise<Required<Base>> {
  const { remote, ...found } = await fetchBase(host, { ...project, base: base ?? project.base });
  if (remote) return { ...found, remote };
  throw new Refusal(`The checkout of ${quote(project.id)} has no remote to push to. Add one as \`origin\`.`);
}

export const treeOf = (git: Git, commit: string): Promise<string> => git.run(["rev-parse", `${commit}^{tree}`]);
