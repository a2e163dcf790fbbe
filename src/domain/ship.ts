import type { RedBase } from "./change.ts";
import type { Person, Place } from "./place.ts";

export interface Author {
  name: string;
  email: string;
}

/** The latest commit of a project's base branch, and the change's files on top of it. */
export interface Combination {
  branch: string;
  base: string;
  tree: string;
}

export interface CheckFailure {
  summary: string;
  /** As the agent reads it. */
  output: string;
  redBase?: RedBase;
}

/** How a commit got through its check, where it did not simply pass. */
export type CheckRemark = "second-try" | "already-failing";

export type ShipOutcome =
  | { kind: "merged"; on: Combination; commit: string; remark?: CheckRemark }
  /** It was pushed, and is not merged into the base yet. The worktree stays as it is, and the thread gets `notice`. */
  | { kind: "sent"; commit: string; notice: string }
  | { kind: "already-there"; on: Combination }
  /** The tree has conflict markers. */
  | { kind: "conflict"; on: Combination; paths: string[]; report: string }
  | ({ kind: "check-failed"; on: Combination } & CheckFailure)
  | { kind: "refused"; reason: string };

/** An approved change that is being shipped. Each optional field is stored before the act that it leads to. */
export interface Ship {
  id: string;
  /** The name of its method, such as `merge`. */
  how: string;
  /** `autoPush` started it, in the name of the approver who opened the pull request. */
  isAutomatic?: boolean;
  /** Its approver has let it go with a check that fails, as long as that fails only as the base does. */
  acceptsRedBase?: boolean;
  order: number;
  project: string;
  sessionKey: string;
  place: Place;
  approver: Person;
  askedBy: Person;
  /** What the card showed: `tree`, measured from the commit `from`. */
  from: string;
  tree: string;
  message: string;
  author: Author;
  /** What `from` and `tree` become once the worktree has left the task that it stood on. */
  onBase?: Pick<Ship, "from" | "tree">;
  /** It has passed the check, and may have been pushed, so `/stop` no longer calls it off. */
  candidate?: { on: Combination; commit: string; remark?: CheckRemark };
  outcome?: ShipOutcome;
}

/** Who shipped what. It is kept for good, under its ship's id. */
export interface Shipment
  extends Pick<Ship, "id" | "how" | "project" | "sessionKey" | "place" | "approver" | "askedBy"> {
  /** As the commit's trailer names it. */
  agent: string;
  commit: string;
  subject: string;
  /** Whether it is on the base. */
  isMerged: boolean;
  remark?: CheckRemark;
  at: number;
}
