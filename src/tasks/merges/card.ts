import { quote } from "../../base/text.ts";
import type { Card, CardButton } from "../../domain/card.ts";
import type { Merge } from "../../domain/merge.ts";
import type { Merged } from "../../domain/task.ts";
import { statusNamed } from "../../domain/task-status.ts";
import { linkTo, shortCommit } from "../pull-requests/records.ts";
import { REVERT } from "../reverts/contract.ts";

export const revertButton = ({ id }: Merge): CardButton => ({ label: "Revert", action: [REVERT, id] });

/** With no `merge` there is nothing to revert, as where the base had the change already. */
export function mergedCard(merged: Merged, merge: Merge | undefined, footer: string[] = []): Omit<Card, "key"> {
  const lines = [
    `**${statusNamed("merged").words}** ${whereMerged(merged)}`,
    ...revertedLines(merge?.reverted),
    `-# ${quote(merged.subject, 80)}`,
    merged.pullRequest?.isMergedOnForge ? "-# Merged on the forge" : `-# Approved by <@${merged.by.id}>`,
    ...remarkLines(merged),
    ...footer,
  ];
  return { text: lines.join("\n"), buttons: merge && !merge.reverted ? [revertButton(merge)] : [] };
}

function whereMerged({ branch, commit, pullRequest }: Merged): string {
  if (!commit) return `· ${quote(branch, 60)} had this change already`;
  const as = pullRequest ? linkTo(`#${pullRequest.number}`, pullRequest.url) : shortCommit(commit);
  return `into ${quote(branch, 60)} as ${as}`;
}

function revertedLines(reverted: Merge["reverted"]): string[] {
  if (!reverted) return [];
  const { by, commit } = reverted;
  return [`↩️ Reverted${by ? ` by <@${by.id}>` : ""}${commit ? ` in ${shortCommit(commit)}` : ""}`];
}

function remarkLines({ remark, branch }: Merged): string[] {
  if (remark === "already-failing") return [`-# Merged anyway: the check was already failing on ${quote(branch, 60)}`];
  return remark === "second-try" ? ["-# The check passed on the second try"] : [];
}
