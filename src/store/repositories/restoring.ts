import { isDeepStrictEqual } from "node:util";
import type { Task } from "../../domain/task.ts";
import type { TaskEvent } from "../../domain/task-events.ts";
import { transition } from "../../domain/task-transition.ts";
import type { StoreReader } from "../reader.ts";
import type { TableName } from "../schema.ts";
import type { Table } from "../table.ts";
import type { Tables } from "../tables.ts";
import { type Comparison, compareWithLive } from "./restored-rights.ts";

const RESTORED_AT = "restoredAt";

/**
 * The work that a start would resume. Without watermarks, it reads no history either. `deletions` stay, since half of a
 * deleted session is of use to nobody.
 */
const OPEN_WORK = [
  "mail",
  "spawns",
  "runs",
  "questions",
  "moves",
  "projectTrials",
  "races",
  "openReviews",
  "usageLimits",
  "mergeWatches",
  "watermarks",
] satisfies TableName[];
/** Those whose records name folders. */
const WITH_PATHS = ["sessions", "taskRecords", "keptWork", "pullRequests", "directory"] satisfies TableName[];

/** For a store that was brought back from a backup. */
export function restoringRepository(tables: Tables) {
  return {
    /** Whatever happened before this may have been dealt with, though no record says so. */
    lastRestoreAt: (): Promise<number | undefined> => tables.meta.get(RESTORED_AT),

    /** Takes away again what the live database, if there is one, has taken away. */
    compareWith: (live: StoreReader | undefined): Promise<Comparison> => compareWithLive(tables, live),

    /** Unsent posts go too, except the notices of a restore. */
    async dropOpenWork(now: number): Promise<void> {
      await tables.meta.set(RESTORED_AT, now);
      for (const [id, task] of await tables.taskRecords.all()) {
        if (task.operation || task.waiting || task.move) await tables.taskRecords.set(id, withoutOpenWork(task, now));
      }
      for (const name of OPEN_WORK) {
        for (const [key] of await tables[name].all()) await tables[name].delete(key);
      }
      for (const [key, post] of await tables.outbox.all()) if (!post.isRestoreNotice) await tables.outbox.delete(key);
    },

    /** Makes the records name `to` where they name the folder `from`, or something in it. */
    async moveFolder(from: string, to: string): Promise<void> {
      for (const name of WITH_PATHS) {
        const table: Table<unknown> = tables[name];
        for (const [key, value] of await table.all()) {
          const moved = withFolderMoved(value, from, to);
          if (!isDeepStrictEqual(moved, value)) await table.set(key, moved);
        }
      }
    },
  };
}

function withoutOpenWork(task: Task, now: number): Task {
  const ends = (task.waiting ?? []).map(({ on }): TaskEvent => ({ type: "wait-ended", on }));
  return ends.reduce((last, end) => transition(last, end, now), transition(task, { type: "operation-ended" }, now));
}

export function withFolderMoved<T>(value: T, from: string, to: string): T {
  return JSON.parse(JSON.stringify(value), (_, each: unknown) =>
    typeof each === "string" && `${each}/`.startsWith(`${from}/`) ? to + each.slice(from.length) : each,
  );
}
