import { allowsShip, isHeldUp } from "./chain.ts";
import { alreadyFailingOn, checkOf } from "./change.ts";
import { isDoubted } from "./proof.ts";
import { type Observed, type Task, waitOf } from "./task.ts";
import { isLimitForPerson, wordsFor } from "./wait.ts";

/** The parts of the board, in its order. */
export const SECTIONS = { "needs-you": "Needs you", working: "Working", waiting: "Waiting", done: "Done" } as const;
export type Section = keyof typeof SECTIONS;

const STATUSES = {
  "setting-up": ["working", "Setting up"],
  working: ["working", "Working"],
  checking: ["working", "Checking"],
  reviewing: ["working", "Being reviewed"],
  merging: ["working", "In the merge queue"],
  pushing: ["working", "Pushing to the pull request"],

  "waiting-for-race": ["waiting", wordsFor({ on: "race" })],
  "waiting-for-task": ["waiting", wordsFor({ on: "task" })],
  "waiting-for-limit": ["waiting", wordsFor({ on: "limit" })],
  "waiting-for-queue": ["waiting", "Queued"],
  delegating: ["waiting", "Waiting for sub-agents"],
  "pull-request-pending": ["waiting", "Waiting for the forge"],

  asking: ["needs-you", "Waiting for your answer"],
  "held-up": ["needs-you", "Held up by another task"],
  "limit-needs-you": ["needs-you", "At a usage limit"],
  "set-up-failed": ["needs-you", "Set-up failed"],
  "turn-failed": ["needs-you", "The agent failed"],
  stopped: ["needs-you", "Stopped"],
  "no-changes": ["needs-you", "No changes"],
  unchecked: ["needs-you", "Not checked"],
  "check-failed": ["needs-you", "Check failed"],
  "base-failing": ["needs-you", "The base is failing"],
  "ship-refused": ["needs-you", "Not shipped"],
  changed: ["needs-you", "Changes made"],
  ready: ["needs-you", "Ready to merge"],
  "pull-request-blocked": ["needs-you", "Pull request blocked"],
  "pull-request-failed": ["needs-you", "Pull request's checks failed"],
  "pull-request-conflict": ["needs-you", "Pull request conflicts"],
  "pull-request-unpushed": ["needs-you", "Ready to push"],
  "pull-request-mergeable": ["needs-you", "Ready to merge"],

  merged: ["done", "Merged"],
  discarded: ["done", "Discarded"],
  closed: ["done", "Closed"],
} as const satisfies Record<string, [Section, string]>;

export type StatusName = keyof typeof STATUSES;

export interface Status {
  name: StatusName;
  section: Section;
  words: string;
}

export function statusNamed(name: StatusName): Status {
  const [section, words] = STATUSES[name];
  return { name, section, words };
}

/** What the card, its ping, the board and a race's scoreboard all say of a task. */
export function statusOf(task: Task): Status {
  const status = statusNamed(nameOf(task));
  const wait = task.state === "waiting" && waitOf(task);
  if (wait && status.name !== "held-up" && status.name !== "stopped") return { ...status, words: wordsFor(wait) };
  if (task.conflicts && ["ready", "pull-request-unpushed"].includes(status.name))
    return { ...status, words: "Conflict not resolved" };
  if (status.name === "ready" && !allowsShip(task.follows?.state))
    return { ...status, words: "Ready, after another task" };
  // Only the words change, so a proof that arrives late edits the card in place and pings nobody again.
  const isReady = ["ready", "pull-request-mergeable"].includes(status.name);
  return isReady && isDoubted(task) ? { ...status, words: "Ready, with a warning" } : status;
}

function nameOf(task: Task): StatusName {
  const { state, operation, observed, preparing, removed } = task;
  if (operation?.kind === "ship") return operation.how === "merge" ? "merging" : "pushing";
  if (state === "merged") return "merged";
  if (state === "discarded") return removed?.by ? "discarded" : "closed";
  const wait = waitOf(task);
  if (wait?.on === "task" && isHeldUp(task)) return "held-up";
  // Its request is gone, so nothing would start. The wait stays, for the next message.
  if (wait?.on === "task" && task.lastTurn?.stopped && !observed.activity) return "stopped";
  if (isLimitForPerson(wait)) return "limit-needs-you";
  if (wait) return `waiting-for-${wait.on}`;
  if (operation) return "working";
  if (observed.activity === "asking" || observed.activity === "delegating") return observed.activity;
  if (checkOf(task)?.state === "running") return "checking";
  if (observed.activity) return preparing ? "setting-up" : "working";
  if (preparing?.failedIn) return "set-up-failed";
  return observed.isBeingReviewed ? "reviewing" : nameAtRest(task, observed);
}

function nameAtRest(task: Task, { needsCheck, proposal }: Observed): StatusName {
  const { lastTurn, size, project, shipRefusal } = task;
  if (task.follows?.state === "gone") return "held-up";
  if (lastTurn && lastTurn.status !== "success") return lastTurn.stopped ? "stopped" : "turn-failed";
  if (size.files === 0 && !proposal) return "no-changes";
  const check = checkOf(task)?.state;
  const isPushed = proposal !== undefined && proposal !== "unpushed";
  if (needsCheck && !isPushed && alreadyFailingOn(task)) return "base-failing";
  if (needsCheck && check !== "passed" && !isPushed) return check === "failed" ? "check-failed" : "unchecked";
  if (shipRefusal) return "ship-refused";
  if (proposal) return `pull-request-${proposal}`;
  return project ? "ready" : "changed";
}
