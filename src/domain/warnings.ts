import { idFrom } from "../base/ids.ts";
import { quote } from "../base/text.ts";
import { alreadyFailingOn } from "./change.ts";
import { proofWarnings } from "./proof.ts";
import type { Task } from "./task.ts";

function redBaseWarnings(task: Task): string[] {
  const redBase = alreadyFailingOn(task);
  if (!redBase) return [];
  const branch = quote(redBase.branch, 60);
  return [`The check fails, as it does on ${branch}. Whatever it skips after that failure has not been checked.`];
}

/** Each gives the sentences that an approver must see before the task's present files are shipped. */
const SOURCES: ((task: Task) => string[])[] = [redBaseWarnings, proofWarnings];

/** While there is one, no button that ships is green, an approver is asked first, and nothing ships by itself. */
export const warningsOf = (task: Task): string[] => SOURCES.flatMap((source) => source(task));

/** What an approver's yes carries. It stands for these warnings on these files, and is short enough for a button. */
export const consentTo = (task: Task): string => idFrom(task.from, task.tree, ...warningsOf(task)).slice(0, 8);

export const needsConsent = (task: Task, given: string | undefined): boolean =>
  warningsOf(task).length > 0 && given !== consentTo(task);
