import { proofOf } from "../../domain/proof.ts";
import type { Entrant, Score } from "../../domain/race.ts";
import type { Task } from "../../domain/task.ts";

type Work = NonNullable<Score["work"]>;

/** What a score keeps of a task's proof. */
export function provenOf(task: Task): Pick<Work, "tests" | "withoutEdits" | "withoutFix"> {
  const { edits, withoutEdits, withoutFix } = proofOf(task) ?? {};
  const tests = edits && {
    ...{ changed: edits.changed, deleted: edits.deleted, firstPath: edits.paths[0] ?? "" },
    hasCheckFiles: !edits.areAllTests,
  };
  // A pass with the base's check does not clear a rewritten one.
  const state = edits?.rewritten && withoutEdits?.state === "passed" ? "unknown" : withoutEdits?.state;
  return { tests, withoutEdits: state, withoutFix: withoutFix?.state };
}

/** Higher is better. At 0 the check has not passed, or the pass may be due to the entrant's edits to it. */
function rankOf({ work, isDiscarded }: Score): number {
  if (isDiscarded || work?.check !== "passed" || (work.tests && work.withoutEdits !== "passed")) return 0;
  if (work.withoutFix === "failed") return 3;
  return work.withoutFix === "passed" ? 1 : 2;
}

/** Whether no other entrant has better evidence. */
export function isAhead(score: Score, entrants: Entrant[]): boolean {
  return rankOf(score) > 0 && entrants.every((other) => rankOf(other.score) <= rankOf(score));
}
