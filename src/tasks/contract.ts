import type { ChangedFile } from "../domain/change.ts";
import type { Person, Place } from "../domain/place.ts";
import type { OperationRequest, Task, UndoOperation, UpdateOperation } from "../domain/task.ts";
import { defineContract } from "../transport/contracts/contract.ts";
import type { BaseFix } from "./checks/base-fix.ts";
import type { HandoverRequest } from "./handover/hand-over.ts";
import type { Diff } from "./worktrees/contract.ts";

export interface ShipRequest {
  key: string;
  how: string;
  /** The id of the form or the command. */
  cause: string;
  place: Place;
  approver: Person;
  /** The tree that the card showed, or its start. */
  shownTree: string;
  /** From the question that the approver answered, if the task has warnings. */
  consent?: string;
  message: string;
  isAutomatic?: boolean;
}

export interface ListedFile extends ChangedFile {
  /** A lock file, or a generated or binary one, gets one line and no page. */
  isFolded: boolean;
  binaryBytes?: number;
  /** Such as that it is new. */
  note?: string;
}

export interface DiffPage {
  /** It differs whenever the files or their base do. */
  version: string;
  /** In the order for reading, the folded ones last. */
  files: ListedFile[];
  /** Of the file that was asked for, unless it is folded. */
  patch?: { text: string; isCut: boolean };
}

/** What the front asks of the worker about a session's task. */
export interface TasksApi {
  /** Of the tree that the card shows. */
  diff(input: { key: string }): Promise<{ diff: Diff; page: DiffPage }>;
  /** `file` counts from 0 in the page's list. */
  diffPage(input: { key: string; file: number }): Promise<DiffPage>;
  /** Returns what was done, as a sentence. */
  undo(operation: UndoOperation): Promise<string>;
  /** Starts the check, and does not wait for it. */
  check(input: { key: string }): Promise<void>;
  /** Brings in the latest base. It waits neither for the check nor for the agent. */
  update(request: Omit<UpdateOperation, "kind">): Promise<void>;
  /** Resolves once the ship is stored. Returns how many are ahead of it. */
  ship(request: ShipRequest): Promise<{ ahead: number }>;
  /** Keeps a typed commit message for the next form. */
  keepMessage(input: { key: string; message: string }): Promise<void>;
  /** For a task that fails only as its base does. Refuses if that base needs no fix any more. */
  planBaseFix(input: { key: string }): Promise<BaseFix>;
  /** Who could take the task over, and the `count` for that request. Refuses while its agent can go on. */
  offerHandover(input: { key: string }): Promise<{ agents: string[]; count: number }>;
  /** It does not wait for the new agent's turn. */
  handOver(request: HandoverRequest): Promise<void>;
  /** The keys of the sessions that a discard ends. Refuses while there can be none. */
  planDiscard(input: { key: string }): Promise<string[]>;
  /** Its sessions have been closed. Returns nothing where it had no work to keep. */
  discard(request: OperationRequest): Promise<Task["discardedWork"]>;
  restore(request: OperationRequest): Promise<void>;
}

export const TASKS = defineContract<TasksApi>("tasks");

/** What a worker asks of the front, which alone can close a thread's session. */
export interface TaskEndingsApi {
  /** Closes the sessions in the worktree, and removes it. Safe to repeat. */
  end(request: OperationRequest): Promise<void>;
}

export const TASK_ENDINGS = defineContract<TaskEndingsApi>("task-endings");

/** As much of the tree's id as a button has room for. */
export const shownTreeOf = ({ tree }: Task): string => tree.slice(0, 40);
