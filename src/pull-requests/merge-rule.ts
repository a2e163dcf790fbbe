import type { MergeState, PullStatus } from "../domain/pull-request.ts";

export const MERGE_STATE_TEXTS: Record<Exclude<MergeState, "allowed">, string> = {
  blocked: "The base's rules do not allow a merge yet",
  behind: "It must be up to date with its base",
  draft: "It is a draft",
  unknown: "The forge has not said yet whether it can merge",
};

/** The one rule for the card's Merge button and for a tap on it. The token's own exemptions do not count. */
export function whyNotMergeable(status: PullStatus, hasUnpushed: boolean): string | undefined {
  const { checks, hasConflict, mergeState = "unknown" } = status;
  if (hasConflict) return "It conflicts with its base";
  if (hasUnpushed) return "The latest changes are not pushed";
  if (checks.failed.length > 0) return "A check has failed";
  if (checks.cancelled?.length) return "A check was cancelled or timed out";
  if (checks.actionRequired?.length) return "A check needs action on the forge";
  if (checks.areUnreadable) return "The token may not read its checks";
  if (checks.pending > 0) return "A check is still running";
  return mergeState === "allowed" ? undefined : MERGE_STATE_TEXTS[mergeState];
}
