import type { Person, Place } from "./place.ts";
import type { Worktree } from "./session.ts";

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
  /** The worktree's files are moving, to take in the branch or the base. */
  move?: { before: string; after: string; from: string; shared: PullRequest["shared"] };

  /** Present once the forge has it. */
  opened?: { number: number; url: string; status: PullStatus };
  /** When something last happened to it. */
  activeAt: number;
  /** The ids of the failed checks and the remarks that have been dealt with. */
  handled: string[];
  /** Stored together with `handled`, and removed once they are out and the card is renewed. */
  due?: Dispatch[];
  held: Held[];
  /** The time of the last `bobbin restore` that this record has been put right for. */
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
