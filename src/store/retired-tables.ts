import type { Change } from "../domain/change.ts";
import type { Person, Place } from "../domain/place.ts";
import type { Worktree } from "../domain/session.ts";
import type { Ship } from "../domain/ship.ts";

type Trees = { before: string; after: string };

/** Format 2 kept a task in these. The upgrade empties them, and nothing else uses them. */
export interface RetiredTables {
  changes: Change & {
    id: string;
    worktree: Worktree;
    sessions: { key: string; place?: Place }[];
    moving?: { direction: "undo" | "redo"; cause: string; by: string; place: Place; transcriptLength?: number };
    discarded?: {
      by: string;
      headline?: string;
      ref: string;
      keptUntil: number;
      state: "removing" | "removed" | "resumed";
    };
  };
  dueChanges: { worker: string };
  ships: Ship & { worktree: Worktree; move?: Trees };
  baseUpdates: {
    id: string;
    sessionKey: string;
    by: Person;
    place: Place;
    branch: string;
    commit: string;
    move?: Trees;
    conflict?: { paths: string[]; report: string };
  };
  commitMessages: string;
}
