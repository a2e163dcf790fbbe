import { Refusal } from "../../base/errors.ts";
import { count, quote, shorten } from "../../base/text.ts";
import type { Git } from "../../workspace/git/git.ts";
import { unresolvedIn } from "../../workspace/git/merge-trees.ts";

const REPORT_CHARS = 4000;

export function namedFiles([first = "", ...more]: string[]): string {
  return quote(first, 80) + (more.length > 0 ? ` and ${count(more.length, "other file")}` : "");
}

export const movedTo = (branch: string): string =>
  `Bobbin has moved this worktree to the latest ${quote(branch)}, with your changes on top, uncommitted.`;

/** What the agent is asked to do once its worktree stands on a base that it conflicts with. */
export function conflictProblem(branch: string, report: string): string {
  return [
    `Resolve the conflicts with ${quote(branch)}`,
    `[${movedTo(branch)} Edit the files below so that both sides' intent is kept, and remove the conflict markers. A file with no markers has your version, or the one that was not deleted. No git command is needed.]`,
    `[What git reports]\n${shorten(report, REPORT_CHARS)}`,
  ].join("\n");
}

export async function refuseIfMarked(git: Git, tree: string): Promise<void> {
  const paths = await unresolvedIn(git, tree);
  if (paths.length > 0)
    throw new Refusal(`A conflict is still marked in ${namedFiles(paths)}. Ask the agent to resolve it.`);
}
