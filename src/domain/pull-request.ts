import type { Change } from "./change.ts";
import type { Person, Place } from "./place.ts";
import type { Worktree } from "./session.ts";
import type { Observed } from "./task.ts";

/** What the forge's rules say to a merge by an ordinary member. */
export type MergeState = "allowed" | "blocked" | "behind" | "draft" | "unknown";

/** What the forge last said, as the card shows it. */
export interface PullStatus {
  state: "open" | "merged" | "closed";
  head: string;
  hasConflict: boolean;
  checks: {
    passed: number;
    pending: number;
    failed: string[];
    cancelled?: string[];
    actionRequired?: string[];
    areUnreadable?: boolean;
  };
  /** Absent until the forge has been read at this `head`. */
  mergeState?: MergeState;
  /** Only people with write access. */
  approvedBy: string[];
  changesRequestedBy: string[];
  mergeCommit?: string;
}

/** Something that the thread or the agent is to get, once for its `id`. */
export type Dispatch = { id: string; text: string } & (
  | { kind: "notice" }
  | { kind: "mail" }
  /** The agent reads it with its next message. */
  | { kind: "note" }
  /** Shown with Pass on, which sends `mail`. */
  | { kind: "held"; mail: string }
);

export type Held = Extract<Dispatch, { kind: "held" }>;

/** A change's pull request, from its first push until it is no longer followed. Only its worker writes this record. */
export interface PullRequest {
  /** The change's. */
  id: string;
  worker: string;
  project: string;
  sessionKey: string;
  worktree: Worktree;
  place: Place;
  askedBy: Person;
  openedBy: Person;
  /** The ship that opens it, or did. */
  openingShip?: string;
  title: string;
  branch: string;
  base: string;
  /** The worktree as it last stood with nothing that the branch lacks. Both sides' changes are measured from `tree`. */
  shared: { from: string; tree: string };
  /** What `shared` becomes once the task has finished the move with this `cause`. */
  incoming?: { cause: string; shared: PullRequest["shared"] };

  /** Present once the forge has it. */
  opened?: { number: number; url: string; status: PullStatus };
  /** When something last happened to it. */
  activeAt: number;
  /** The ids of the failed checks and the remarks that have been dealt with. */
  handled: string[];
  /** Stored together with `handled`, and removed once they are out and the card is renewed. */
  due?: Dispatch[];
  held: Held[];
  /** The time of the last `bobbin restore` after which this record was corrected. */
  knownRestore?: number;
  /** Until the first reading after a restore, `handled` may lack what has been dealt with. */
  isBehind?: boolean;
  /** Since when the forge cannot be read, and whether the thread knows. */
  outage?: { since: number; told?: "passing" | "lasting" };

  /** Since a person last stepped in: the commits whose failed checks woke the session, and how often remarks did. */
  wakes: { commits: string[]; remarks: number };
  /** Its session was closed, so only a person wakes it. */
  isResting?: boolean;
  /** The turns since the last push that answered nothing but the forge. */
  fixTurns: string[];
  /** The last tree that `autoPush` has decided on. */
  autoPushTree?: string;
  /** The pushed tree, while its receipt lacks a part of the proof. */
  unprovenTree?: string;
  /** Who tapped Merge. */
  mergedBy?: Person;
  /** The commit that Merge sent to the forge's merge queue. */
  queuedHead?: string;
}

export type OpenedPullRequest = PullRequest & Required<Pick<PullRequest, "opened">>;

export function isOpen(pull: PullRequest | undefined): pull is OpenedPullRequest {
  return pull?.opened?.status.state === "open";
}

export function hasUnpushed({ shared }: PullRequest, change: { from: string; tree: string }): boolean {
  return change.tree !== shared.tree || change.from !== shared.from;
}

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

/** How it stands, for its task's status. */
export function proposalOf(pull: PullRequest | undefined, change: Change): Observed["proposal"] {
  if (pull?.opened?.status.state === "merged") return "pending";
  if (!isOpen(pull)) return undefined;
  const { status } = pull.opened;
  const { checks, hasConflict, mergeState = "unknown" } = status;
  if (hasUnpushed(pull, change)) return "unpushed";
  if (hasConflict) return "conflict";
  if (checks.failed.length > 0 || checks.cancelled?.length) return "failed";
  if (checks.pending > 0 || mergeState === "unknown" || pull.queuedHead === status.head) return "pending";
  return whyNotMergeable(status, false) ? "blocked" : "mergeable";
}
