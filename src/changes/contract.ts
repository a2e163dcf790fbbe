import type { Change } from "../domain/change.ts";
import { defineContract } from "../transport/contracts/contract.ts";
import type { Diff } from "../worktrees/contract.ts";

/** What the front asks of a worker about the change in a session's worktree. */
export interface ChangesApi {
  /** Of the tree that the card shows. */
  diff(input: { key: string }): Promise<Diff>;
  /** An undo or a redo. Gives what was done, as a sentence. */
  step(input: { key: string; moving: NonNullable<Change["moving"]>; shownTree?: string }): Promise<string>;
  /** Starts the check, and does not wait for it. */
  check(input: { key: string }): Promise<void>;
  /** The keys of the sessions that a discard ends. Refuses while there can be none. */
  planDiscard(input: { key: string }): Promise<string[]>;
  /** Gives nothing where the worktree had no work to keep. */
  discard(input: { key: string; by: string; headline?: string }): Promise<Change["discarded"]>;
}

export const CHANGES = defineContract<ChangesApi>("changes");
