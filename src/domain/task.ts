import { awaitsEarlier, type Follows } from "./chain.ts";
import type { Change, FileMove } from "./change.ts";
import type { Handover, Handovers } from "./handover.ts";
import type { Person, Place } from "./place.ts";
import type { Preview } from "./preview.ts";
import type { Proof } from "./proof.ts";
import type { Revert, RevertApproval } from "./revert.ts";
import type { Session, Worktree } from "./session.ts";
import type { CheckRemark, Ship } from "./ship.ts";
import { mainWaitOf, type Wait } from "./wait.ts";

/**
 * ```
 * preparing ─► open ◄─► shipping ─► merged ─► open again, at a message
 *     ▲         ▲ ▲         └─► proposed ─► merged
 *     └ waiting ┘ └─ discarded ◄─ any state but shipping; Restore opens it again
 * ```
 */
export const TASK_STATES = ["preparing", "waiting", "open", "shipping", "proposed", "merged", "discarded"] as const;
export type TaskState = (typeof TASK_STATES)[number];

/** What a person asked for, and where the thread hears of it. */
export interface OperationRequest {
  /** That of the tap or the command. */
  id: string;
  sessionKey: string;
  by: Person;
  place: Place;
}

export interface UndoOperation extends OperationRequest {
  kind: "undo" | "redo";
  /** The start of the tree that the tapped card showed. */
  shownTree?: string;
  /** Set for somebody who may move only a turn that they asked for. */
  onlyTurnOf?: string;
  /** How long the transcript of the step's session was before the move. */
  transcriptLength?: number;
}

export interface UpdateOperation extends OperationRequest {
  kind: "update";
  /** Set to part from the task that it follows: without that one's change, or with it as its own. */
  earlierChange?: "drop" | "keep";
  /** The base's short name, once it has been fetched. */
  branch?: string;
  conflict?: { paths: string[]; report: string };
}

export type ShipOperation = Ship & { kind: "ship" };
export type DiscardOperation = OperationRequest & { kind: "discard" };
export type HandoverOperation = OperationRequest & Handover & { kind: "handover" };
export type RestoreOperation = OperationRequest & { kind: "restore" };
export type RevertOperation = OperationRequest & { kind: "revert"; revert: Revert };

/** Work on a task's files outside a turn. While one is stored, no turn and no other operation starts. */
export type Operation =
  | UndoOperation
  | UpdateOperation
  | ShipOperation
  | HandoverOperation
  | DiscardOperation
  | RestoreOperation
  | RevertOperation;

/** The last observed state outside the task's record. */
export interface Observed {
  /** `delegating`: no turn runs here, and its agent waits for sub-agents. */
  activity?: "working" | "asking" | "delegating";
  /** What the next turn of its session waits for, apart from the task's own reasons. */
  waiting?: Wait[];
  /** Whether its project has a `check`. */
  needsCheck?: boolean;
  isBeingReviewed?: boolean;
  /** How its pull request stands. */
  proposal?: "pending" | "blocked" | "failed" | "conflict" | "unpushed" | "mergeable";
}

/** The work in one worktree, whichever sessions do it. Only its worker writes it, and only through `transition`. */
export interface Task extends Change {
  id: string;
  worker: string;
  /** Unset for a plain spawn with a worktree. */
  project?: string;
  worktree: Worktree;
  /** The session that it was made for, whose owner owns it. */
  sessionKey: string;
  /** The sessions that have worked on it, the latest first, each with the place of its card. */
  sessions: { key: string; place?: Place }[];
  createdAt: number;
  /** The open issues that its asker named. */
  issues?: number[];

  /** It follows from the fields below. */
  state: TaskState;
  /** When its status last changed. */
  since: number;
  /** Until its first set-up has passed. `failedIn` is a turn's id. With `hasWaited`, its base may be out of date. */
  preparing?: { failedIn?: string; hasWaited?: boolean };
  /** What the task itself waits for, in whichever session. It is never empty. */
  waiting?: Wait[];
  follows?: Follows;
  observed: Observed;
  operation?: Operation;
  /** The journal: it is stored before the first file moves, and goes once the last has. */
  move?: FileMove;
  /** The `cause` of the last move that was finished. */
  movedFor?: string;
  /** The start of what was first asked, or first asked since a merge. */
  request?: { title: string; sessionKey: string };
  /** Oldest first. */
  descriptions?: Description[];
  /** What was typed for a ship that has not landed. */
  commitMessage?: string;
  /** The latest that was approved for the present change. */
  plan?: ApprovedPlan;
  handovers?: Handovers;
  /** Both sides of each hand-over since a turn last went well. `fallback` skips them. */
  triedAgents?: string[];
  /** Why the last ship did not happen. It lapses when the files change. */
  shipRefusal?: string;
  checkAhead?: CheckAhead;
  /** It counts only for the files that it names. */
  proof?: Proof;
  preview?: Preview;
  /** Set while its change is the inverse of a merge. */
  revert?: Revert & { approval?: RevertApproval };
  merged?: Merged;
  /** How often it has merged. Unlike `merged`, it outlasts further work. */
  merges?: number;
  /** Its worktree is gone. With no `by`, it went with its last session. */
  removed?: { by?: string };
  /** What Restore brings back: `tree`, measured from the commit `from`. */
  discardedWork?: { ref: string; from: string; tree: string; until: number };
  card: CardState;
}

/** A commit message that an agent wrote. It counts only while the files are `tree`. */
export interface Description {
  tree: string;
  message: string;
  sessionKey: string;
}

export interface ApprovedPlan {
  text: string;
  by: Person;
  /** The session that wrote it. */
  sessionKey: string;
}

/** The last try at checking its merge before the tap. */
export interface CheckAhead {
  /** Stands for the change, the base and the commands, so that each such set is tried once. */
  version: string;
  /** The task's tree at the time. */
  tree: string;
  failure?: { step: "set-up" | "check"; summary: string; branch: string };
}

export interface Merged {
  branch: string;
  /** Unset where the base had the change already. */
  commit?: string;
  subject: string;
  by: Person;
  remark?: CheckRemark;
  /** With `isMergedOnForge`, `by` has only opened it. */
  pullRequest?: { number: number; url: string; isMergedOnForge?: boolean };
}

export interface CardState {
  /** Work after a merge gets a new card, so that the merged one stays in the thread. */
  number: number;
  /** It rises with each change that the thread must see, and `shownRevision` follows. */
  revision: number;
  shownRevision: number;
  /** Who is to be pinged once the task needs a person. */
  toPing?: string;
  /** Who was, for the present status. */
  pinged?: string;
  /** The merged card has been posted at the end of the thread. */
  hasShownMerge?: boolean;
}

export const taskIdOf = ({ path }: Worktree): string => path.slice(path.lastIndexOf("/") + 1);

/** `tree` is that of the commit `from`. */
export function newTask(session: Session, worktree: Worktree, from: string, tree: string, now: number): Task {
  const { key, worker, project, issues } = session;
  return {
    ...{ id: taskIdOf(worktree), worker, project, issues, worktree, sessionKey: key, sessions: [], createdAt: now },
    ...{ from, tree, size: { files: 0, added: 0, removed: 0, largest: [] }, steps: [], applied: 0 },
    ...{ state: "preparing", since: now, preparing: {}, observed: {} },
    card: { number: 0, revision: 0, shownRevision: 0 },
  };
}

export const cardKeyOf = ({ id, card }: Task): string => `change/${id}${card.number > 0 ? `/${card.number}` : ""}`;

export const descriptionOf = ({ descriptions }: Task, tree: string): Description | undefined =>
  descriptions?.find((each) => each.tree === tree);

export const waitOf = ({ waiting = [], observed }: Task): Wait | undefined =>
  mainWaitOf([...waiting, ...(observed.waiting ?? [])]);

/** With edits left over, its card goes on to show those, and the merge gets a card of its own. */
export const isAllMerged = ({ merged, size }: Pick<Task, "merged" | "size">): boolean =>
  merged !== undefined && (size.files === 0 || merged.pullRequest !== undefined);

export const isTurnRunning = ({ observed: { activity } }: Task): boolean =>
  activity === "working" || activity === "asking";

/** Whether it has work to resume after a restart. */
export function isUnfinished(task: Task): boolean {
  const { operation, move, check, observed, waiting, revert, card } = task;
  if (awaitsEarlier(task) && !task.removed) return true;
  const isAtWork = observed.activity || observed.isBeingReviewed || check?.state === "running";
  return Boolean(operation || move || waiting || revert?.approval || isAtWork || card.revision > card.shownRevision);
}
