import { isDeepStrictEqual } from "node:util";
import { followsAfter, isHeldUp } from "./chain.ts";
import { type Change, type Check, checkOf, type Snapshot, withSnapshot, withStepTaken } from "./change.ts";
import { withHandover } from "./handover.ts";
import { withFixes } from "./issue-references.ts";
import { type Description, descriptionOf, isAllMerged, type Task, type TaskState } from "./task.ts";
import type { TaskEvent } from "./task-events.ts";
import { statusOf } from "./task-status.ts";
import type { Wait } from "./wait.ts";

const MOST_DESCRIPTIONS = 20;

/** The one way in which a task changes. */
export function transition(task: Task, event: TaskEvent, now: number): Task {
  const changed = { ...task, ...changesFor(task, event) };
  const next = { ...changed, state: stateOf(changed) };
  const hasNewStatus = statusOf(next).name !== statusOf(task).name;
  if (!hasNewStatus && next.tree === task.tree && event.type !== "card-wanted") return next;
  const number = next.card.number + Number(isAllMerged(task) && !next.merged);
  const card = { ...next.card, number, revision: next.card.revision + 1 };
  return hasNewStatus ? { ...next, since: now, card: { ...card, pinged: undefined } } : { ...next, card };
}

export function stateOf({ operation, merged, removed, waiting, preparing, observed, size }: Task): TaskState {
  if (operation?.kind === "ship") return "shipping";
  if (removed) return merged ? "merged" : "discarded";
  if (waiting || observed.waiting) return "waiting";
  if (isAllMerged({ merged, size }) && !observed.activity) return "merged";
  if (preparing) return "preparing";
  return observed.proposal ? "proposed" : "open";
}

function changesFor(task: Task, event: TaskEvent): Partial<Task> {
  switch (event.type) {
    case "observed": {
      const { observed } = event;
      return {
        observed,
        check: isCheckReplaced(task, event) ? undefined : task.check,
        preparing: task.preparing && observed.waiting ? { ...task.preparing, hasWaited: true } : task.preparing,
      };
    }
    case "wait-began":
      return { waiting: [...(waitsWithout(task, event.wait.on) ?? []), event.wait] };
    case "wait-ended":
      return { waiting: waitsWithout(task, event.on) };
    case "follows": {
      const { follows, toPing } = event;
      return { follows, ...(isHeldUp(event) && !isHeldUp(task) && { card: { ...task.card, toPing } }) };
    }
    case "joined":
      return { sessions: withFirst(task, event.session), ...(task.removed && { removed: undefined, preparing: {} }) };
    case "set-up":
      return { preparing: event.failedIn ? { failedIn: event.failedIn } : undefined };
    case "snapshot":
      return afterSnapshot(task, event);
    case "turn-parked": {
      const { turnId } = event;
      return task.beforeParking?.turnId === turnId ? {} : { beforeParking: { turnId, lastTurn: task.lastTurn } };
    }
    case "turn-ended": {
      const { status, stopped } = event.ending;
      const toPing = stopped ? undefined : (event.toPing ?? task.card.toPing);
      const triedAgents = status === "success" ? undefined : task.triedAgents;
      return { lastTurn: { status, stopped }, triedAgents, card: { ...task.card, toPing } };
    }
    case "check":
      return afterCheck(task, event.check);
    case "checked-ahead":
      return { checkAhead: event.checkAhead };
    case "surveyed":
      return { proof: event.proof };
    case "proof-found":
      return task.proof?.version === event.version ? { proof: { ...task.proof, [event.question]: event.finding } } : {};
    case "previewed":
      return { preview: event.preview };
    case "plan-approved":
      return { plan: event.plan };
    case "handed-over":
      return { handovers: withHandover(task.handovers, event.handover), operation: undefined, fixes: undefined };
    case "fix-attempt": {
      const { attempts = 0, turnId } = task.fixes ?? {};
      if (turnId === event.turnId) return {};
      return { fixes: { attempts: (event.isNewRequest ? 0 : attempts) + 1, turnId: event.turnId } };
    }
    case "requested":
      return { request: event.request };
    case "issues-named":
      return { issues: event.issues };
    case "described":
      return { descriptions: withDescription(task, event.description) };
    case "message-typed":
      // The agent's message, sent as it was offered, must not outlast the files that it describes.
      return { commitMessage: isAgentsMessage(task, event.message) ? undefined : event.message };
    case "operation": {
      const { operation } = event;
      const tried = operation.kind === "handover" && {
        triedAgents: [...(task.triedAgents ?? []), operation.from, operation.to],
      };
      return { operation, ...tried, shipRefusal: undefined, sessions: withFirst(task, { key: operation.sessionKey }) };
    }
    case "operation-ended":
      return { operation: undefined, move: undefined };
    case "move-planned":
      return { move: event.move };
    case "moved":
      return event.snapshot ? afterMove(task, event.snapshot) : { move: undefined };
    case "step-taken":
      return { ...withStepTaken(task, event.direction, event.undoneAt), operation: undefined };
    case "ship-refused":
      return { shipRefusal: event.reason, card: { ...task.card, toPing: event.toPing } };
    case "revert-begun": {
      const { revert, by } = event;
      const card = { ...task.card, toPing: revert.approval?.by.id };
      return { revert, askedBy: by, commitMessage: revert.message, preparing: undefined, card };
    }
    case "revert-approval-ended":
      return { revert: task.revert && { ...task.revert, approval: undefined } };
    case "merged":
      return {
        revert: undefined,
        merged: event.merged,
        merges: (task.merges ?? 0) + Number(!isDeepStrictEqual(task.merged, event.merged)),
        commitMessage: undefined,
        request: undefined,
        descriptions: undefined,
        plan: undefined,
        handovers: withoutCredits(task),
        card: { ...task.card, toPing: undefined, hasShownMerge: undefined },
      };
    case "removed":
      return afterRemoval(task, event);
    case "restored":
      return { removed: undefined, merged: undefined, preparing: undefined };
    case "session-deleted":
      return withoutSession(task, event.key, event.heir);
    case "card-wanted":
      return {};
    case "card-shown": {
      const { revision, pinged } = event;
      const isCurrent = revision === task.card.revision;
      const ping = pinged && { toPing: undefined, pinged: isCurrent ? pinged : undefined };
      return {
        card: {
          ...task.card,
          shownRevision: revision,
          ...ping,
          ...(event.status === "merged" && { hasShownMerge: true }),
        },
      };
    }
  }
}

/** A result counts only for the command that gave it. Files that are sent, or on their way, keep it for their receipt. */
function isCheckReplaced(
  { check, operation }: Task,
  { observed: { proposal = "unpushed" }, checkCommand }: Extract<TaskEvent, { type: "observed" }>,
): boolean {
  if (operation || proposal !== "unpushed") return false;
  return Boolean(check?.command && checkCommand && check.command !== checkCommand);
}

function waitsWithout({ waiting = [] }: Task, kind: Wait["on"]): Task["waiting"] {
  const others = waiting.filter(({ on }) => on !== kind);
  return others.length > 0 ? others : undefined;
}

function withFirst({ sessions }: Task, { key, place }: Task["sessions"][number]): Task["sessions"] {
  const known = sessions.find((each) => each.key === key);
  return [{ key, place: place ?? known?.place }, ...sessions.filter((each) => each !== known)];
}

const withoutCredits = ({ handovers }: Task): Task["handovers"] => handovers && { ...handovers, credits: [] };

function isAgentsMessage(task: Task, submitted: string | undefined): boolean {
  const message = descriptionOf(task, task.tree)?.message;
  return message !== undefined && submitted === withFixes(message, task.issues);
}

function withDescription({ descriptions = [] }: Task, description: Description): Description[] {
  return [...descriptions.filter(({ tree }) => tree !== description.tree), description].slice(-MOST_DESCRIPTIONS);
}

function afterSnapshot(
  task: Task,
  { snapshot, turn, askedBy }: Extract<TaskEvent, { type: "snapshot" }>,
): Partial<Task> {
  const change = withSnapshot(task, snapshot, turn);
  if (snapshot.tree === task.tree) return change;
  return { ...change, askedBy: task.askedBy ?? askedBy, merged: undefined, shipRefusal: undefined };
}

function afterCheck({ firstCheck }: Task, check: Check): Partial<Task> {
  const { tree, state } = check;
  // A failure that is the base's says nothing of the agent's work.
  const hasResult = state === "passed" || (state === "failed" && !check.redBase?.explainsAll);
  return { check, firstCheck: firstCheck ?? (hasResult ? { tree, state } : undefined) };
}

function afterMove(task: Task, snapshot: Snapshot): Partial<Task> {
  // Moving work that was stopped or has failed does not finish it.
  const isSameWork = task.waiting || ["update", "undo", "redo", "restore"].includes(task.operation?.kind ?? "");
  const lastTurn = isSameWork ? task.lastTurn : undefined;
  const moved = { ...snapshot, move: undefined, movedFor: task.move?.cause, fixes: undefined, lastTurn };
  if (!task.move?.base) return moved;
  // Going back past a new base would take back other people's commits.
  const isTakenIn = snapshot.size.files === 0;
  const newRound: Partial<Change> = { askedBy: undefined, firstCheck: undefined, round: (task.round ?? 0) + 1 };
  // On its new base it is the same change, and so keeps its message.
  const described = !isTakenIn && descriptionOf(task, task.move.before);
  const descriptions = described ? [{ ...described, tree: snapshot.tree }] : undefined;
  const fulfilled = isTakenIn &&
    task.size.files > 0 && { request: undefined, issues: undefined, handovers: withoutCredits(task) };
  return {
    ...moved,
    steps: [],
    applied: 0,
    follows: followsAfter(task, task.move),
    checkAhead: undefined,
    descriptions,
    ...fulfilled,
    ...(isTakenIn && newRound),
  };
}

function afterRemoval(
  task: Task,
  { by, baseTree, discardedWork }: Extract<TaskEvent, { type: "removed" }>,
): Partial<Task> {
  return {
    ...{ tree: baseTree, size: { files: 0, added: 0, removed: 0, largest: [] }, steps: [], applied: 0 },
    ...{ check: undefined, submodules: undefined, fixes: undefined, waiting: undefined },
    conflicts: undefined,
    proof: undefined,
    follows: task.follows?.standsOn && task.follows,
    removed: { by: by ?? task.removed?.by },
    merged: isAllMerged(task) ? task.merged : undefined,
    discardedWork: discardedWork ?? task.discardedWork,
    card: { ...task.card, toPing: undefined },
  };
}

/** Its steps can still be undone, as edits between two turns can. */
function withoutSession(task: Task, key: string, heir: string | undefined): Partial<Task> {
  const steps = task.steps.map((step) => (step.turn?.sessionKey === key ? { ...step, turn: undefined } : step));
  const sessions = task.sessions.filter((each) => each.key !== key);
  const plan = task.plan?.sessionKey === key ? undefined : task.plan;
  const descriptions = task.descriptions?.filter(({ sessionKey }) => sessionKey !== key);
  const request = task.request?.sessionKey === key ? undefined : task.request;
  return {
    steps,
    sessions,
    descriptions,
    request,
    plan,
    sessionKey: task.sessionKey === key && heir ? heir : task.sessionKey,
  };
}

/** Marks the present files for a check, which the task's worker then runs. */
export function checkWanted(task: Task, isAgain = false): TaskEvent | undefined {
  const isWanted = task.observed.needsCheck && task.size.files > 0 && (isAgain || !checkOf(task));
  return isWanted ? { type: "check", check: { tree: task.tree, state: "running" } } : undefined;
}
