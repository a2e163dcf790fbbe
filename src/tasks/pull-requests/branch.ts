import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../domain/project.ts";
import type { PullRequest } from "../../domain/pull-request.ts";
import { BRANCH_FOLDER } from "../../workspace/git/branch-names.ts";
import type { Git } from "../../workspace/git/git.ts";
import type { TaskHost } from "../context.ts";
import { type Base, fetchBase, fetchBranch } from "../projects/repository.ts";

const markOf = (changeId: string): string => idFrom("branch", changeId).slice(0, 7);

/** From the confirmed title, since the worktree's own branch may be named after private words. */
export function branchFor(title: string, changeId: string, shipId: string): string {
  const words = (title.toLowerCase().match(/[a-z0-9]+/g) ?? []).slice(0, 5).map((word) => word.slice(0, 12));
  return `${BRANCH_FOLDER}/${[...words, markOf(changeId) + shipId.slice(0, 3)].join("-")}`;
}

/** Fits every branch that `branchFor` gives for the change. */
export const branchPatternOf = (changeId: string): string => `refs/heads/${BRANCH_FOLDER}/*${markOf(changeId)}???`;

/** The commit at the tip of its branch, if the remote has that branch. */
export function fetchTip(
  host: TaskHost,
  project: Project,
  { branch }: PullRequest,
  signal?: AbortSignal,
): Promise<string | undefined> {
  return fetchBranch(host, project, branch, signal);
}

/** The branch that it was opened against, whatever the project's base is by now. */
export async function fetchItsBase(
  host: TaskHost,
  project: Project,
  base?: string,
  signal?: AbortSignal,
): Promise<Required<Base>> {
  const { remote, ...found } = await fetchBase(host, { ...project, base: base ?? project.base }, signal);
  if (remote) return { ...found, remote };
  throw new Refusal(`The checkout of ${quote(project.id)} has no remote to push to. Add one as \`origin\`.`);
}

export const treeOf = (git: Git, commit: string): Promise<string> => git.run(["rev-parse", `${commit}^{tree}`]);
