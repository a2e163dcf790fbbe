import { defineContract } from "./contract.ts";

/** What is asked of a session's worker to delete it. A `Refusal` says why the session must stay. */
export interface SessionDeletionApi {
  check(input: { key: string }): Promise<void>;
  /** Stops it, and removes all that is kept of it. */
  delete(input: { key: string; by: string }): Promise<void>;
  /** Has a fork read its transcript anew after its running turn, as what it inherited was erased. */
  reloadFork(input: { key: string }): Promise<void>;
  /** Deletes it, but only if it was archived before that time and has not been used since. */
  deleteIfArchived(input: { key: string; before: number }): Promise<void>;
}

export const SESSION_DELETION = defineContract<SessionDeletionApi>("session-deletion");
