import type { Follows } from "./chain.ts";
import type { Check, FileMove, Snapshot, StepTurn } from "./change.ts";
import type { Handover } from "./handover.ts";
import type { Person, Place } from "./place.ts";
import type { Preview } from "./preview.ts";
import type { Finding, Proof, Question } from "./proof.ts";
import type { Ending } from "./run.ts";
import type { ApprovedPlan, CheckAhead, Description, Merged, Observed, Operation, Task } from "./task.ts";
import type { StatusName } from "./task-status.ts";
import type { Wait } from "./wait.ts";

/** What people, turns, checks, the forge and the clock report of a task. */
export type TaskEvent =
  /** `checkCommand` is its project's `check`, as a result would name it. */
  | { type: "observed"; observed: Observed; checkCommand?: string }
  /** It replaces any wait of its kind. */
  | { type: "wait-began"; wait: Wait }
  | { type: "wait-ended"; on: Wait["on"] }
  /** `toPing` is told if this holds the task up. */
  | { type: "follows"; follows: Follows; toPing?: string }
  /** A session is about to take a turn. */
  | { type: "joined"; session: { key: string; place?: Place } }
  | { type: "set-up"; failedIn?: string }
  | { type: "snapshot"; snapshot: Snapshot; turn?: StepTurn; askedBy?: Person }
  | { type: "turn-parked"; turnId: string }
  | { type: "turn-ended"; ending: Ending; toPing?: string }
  | { type: "check"; check: Check }
  | { type: "checked-ahead"; checkAhead: CheckAhead }
  | { type: "surveyed"; proof: Proof }
  | { type: "proof-found"; version: string; question: Question; finding: Finding }
  | { type: "previewed"; preview: Preview }
  | { type: "plan-approved"; plan: ApprovedPlan }
  | { type: "handed-over"; handover: Handover }
  | { type: "fix-attempt"; turnId: string; isNewRequest: boolean }
  | { type: "requested"; request: Task["request"] }
  | { type: "issues-named"; issues: Task["issues"] }
  | { type: "described"; description: Description }
  | { type: "message-typed"; message?: string }
  /** It begins, or has got further. */
  | { type: "operation"; operation: Operation }
  | { type: "operation-ended" }
  | { type: "move-planned"; move: FileMove }
  /** `snapshot` is unset where the move was given up. */
  | { type: "moved"; snapshot?: Snapshot }
  | { type: "step-taken"; direction: "undo" | "redo"; undoneAt?: number }
  | { type: "ship-refused"; reason: string; toPing: string }
  | { type: "revert-begun"; revert: NonNullable<Task["revert"]>; by: Person }
  | { type: "revert-approval-ended" }
  | { type: "merged"; merged: Merged }
  /** `baseTree` is the tree of the task's `from`. */
  | { type: "removed"; by?: string; baseTree: string; discardedWork?: Task["discardedWork"] }
  | { type: "restored" }
  | { type: "session-deleted"; key: string; heir?: string }
  /** Something has been posted below the card, which should follow. */
  | { type: "card-wanted" }
  | { type: "card-shown"; revision: number; status: StatusName; pinged?: string };
