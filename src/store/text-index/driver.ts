import type { Mark } from "../catalog/schema.ts";

/** Raise it when the tables change, or what a passage holds. The next search then builds the index anew. */
export const TEXT_INDEX_VERSION = 1;
export const PASSAGES = "text_passages";
/** The sessions that have changed since they were indexed. Triggers write it, as they do the catalog's marks. */
export const TEXT_MARKS = "text_marks";

/** A stretch of what was said in one session. */
export interface Passage {
  /** The session's id. */
  id: string;
  /** The index of its first transcript entry. */
  start: number;
  /** When the session was last active. */
  at: number;
  /** Stands for all that it takes from the session's record. */
  heading: string;
  said: string;
  /** `said` in the form that queries are compared with, line for line. */
  words: string;
  /** What finds it. None holds an ASCII character but a digit or a small letter. */
  terms: string[];
}

export interface TextChanges {
  /** Each session loses its passages from `start` on. */
  stale: Pick<Passage, "id" | "start">[];
  fresh: Passage[];
  /** Cleared if they still have their stamp. */
  done: Mark[];
}

/** What the text index needs of SQLite or PostgreSQL. */
export interface TextIndexDriver {
  /** Whether the tables and the triggers of this version are there. */
  isInstalled(): Promise<boolean>;
  /** In one commit: replaces the tables and triggers, and marks every session. */
  install(): Promise<void>;
  /** In one commit. */
  apply(changes: TextChanges): Promise<void>;
  /** Drops its passages and marks it. Does nothing where no index was ever built. */
  remove(id: string): Promise<void>;
  /** `id`, `start` and `words` of the newest passages that have each of `all`, and one of `any`. */
  find(all: string[], any: string[], limit: number): Promise<unknown[]>;
}
