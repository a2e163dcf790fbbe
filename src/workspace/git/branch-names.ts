import { Refusal } from "../../base/errors.ts";
import { head, quote } from "../../base/text.ts";
import type { Session } from "../../domain/session.ts";
import type { Git } from "./git.ts";

export const BRANCH_FOLDER = "bobbin";
const LONGEST_NAME = 60;

/** Holds a removed worktree's name and starting point for its return, out of sight of `git branch`. */
export function reservationOf(branch: string): string {
  return `refs/${branch}`;
}

/** `bobbin/<label>` where git takes that and nobody has it, else the nearest name that will do. */
export async function freeBranchName(git: Git, label: string | undefined, shortId: string): Promise<string> {
  const refs = await git.run([
    "for-each-ref",
    "--format=%(refname)",
    `refs/heads/${BRANCH_FOLDER}`,
    reservationOf(BRANCH_FOLDER),
  ]);
  // Some file systems ignore letter case, and a branch is a file.
  const taken = refs
    .toLowerCase()
    .split("\n")
    .map((ref) => ref.replace(/^refs\/(heads\/)?/, ""));
  if (taken.includes(BRANCH_FOLDER)) {
    throw new Refusal("The branch `bobbin` keeps git from making branches named `bobbin/…`. Rename it.");
  }
  const typed = label?.trim() ?? "";
  const asTyped = `${BRANCH_FOLDER}/${typed}`;
  const usable =
    typed.length <= LONGEST_NAME &&
    /^[\p{L}\p{N}_./-]+$/u.test(typed) &&
    !taken.some((branch) => asTyped.toLowerCase().startsWith(`${branch}/`)) &&
    (await git.attempt(["check-ref-format", `refs/heads/${asTyped}`])).code === 0;
  const wanted = usable ? asTyped : `${BRANCH_FOLDER}/${slugOf(typed) || shortId}`;

  for (let number = 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}-${number}`;
    if (!taken.some((branch) => `${branch}/`.startsWith(`${name.toLowerCase()}/`))) return name;
  }
}

function slugOf(label: string): string {
  return head(label.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-"), LONGEST_NAME).replace(/^-|-$/g, "");
}

/** Says so where a session's label could not be its branch's name. */
export function branchNoteOf({ label, worktree }: Session): string | undefined {
  if (!label || !worktree || worktree.branch === `${BRANCH_FOLDER}/${label}`) return undefined;
  return `Its branch is ${quote(worktree.branch)}, as ${quote(label, 60)} is taken or is not a valid branch name.`;
}
