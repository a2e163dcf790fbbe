import type { Follows } from "./chain.ts";
import type { Person } from "./place.ts";
import type { Ending } from "./run.ts";

const MOST_STEPS = 100;

export interface ChangedFile {
  path: string;
  /** A binary file counts no lines. */
  added: number;
  removed: number;
}

/** Files or packages of one kind that deserve a look. `large` includes binary files. */
export interface Notable {
  kind: "dependencies-added" | "dependencies-removed" | "unread-manifests" | "ci" | "deleted-tests" | "large";
  first: { name: string; bytes?: number }[];
  count: number;
}

/** Paths from the worktree's top. */
export interface SubmoduleNotes {
  /** What was changed inside a submodule, which no snapshot holds. */
  edited: string[];
  /** The submodules that could not be filled. */
  empty: string[];
}

/** A commit of the base on which the check fails too. */
export interface RedBase {
  /** Its short name. */
  branch: string;
  commit: string;
  /** Those that name its failure. */
  lines: string[];
  /** It has each failing line that the change has. */
  explainsAll: boolean;
}

/** What came of a project's `check` on one tree. `outdated`: the files changed while it ran. */
export interface Check {
  tree: string;
  state: "running" | "passed" | "failed" | "stopped" | "outdated";
  /** What was run. A reload may have changed the project's since. */
  command?: string;
  elapsedMs?: number;
  /** Why it did not pass, in one line. */
  summary?: string;
  /** What the agent reads of a failed check's log. */
  output?: string;
  /** The lines of that log which the card shows. */
  lines?: string[];
  /** Where the worker keeps the whole of it. */
  logPath?: string;
  /** It failed once before it passed. */
  isSecondTry?: boolean;
  redBase?: RedBase;
}

type TurnEnd = Pick<Ending, "status" | "stopped">;

/** One thing that `/undo` takes back: a turn, or what happened to the files between two turns. */
export interface Step {
  /** Git trees. */
  before: string;
  after: string;
  /** The check of `before`, and while the step is undone that of `after`. */
  otherCheck?: Check;
  /** The change's `lastTurn` at the same tree. */
  otherLastTurn?: TurnEnd;
  turn?: StepTurn;
}

export interface StepTurn {
  id: string;
  sessionKey: string;
  /** The start of what was asked. */
  title: string;
  /** Unset where several people shared it. */
  askedBy?: string;
  /** Where it begins in the transcript. */
  begunAt: number;
  /** While it is undone, and no turn has followed: how long the transcript was before that. */
  undoneAt?: number;
}

/** How a worktree's files stand. */
export interface Snapshot {
  /** The commit that they are measured from. */
  from: string;
  tree: string;
  /** Of `tree` against `from`. `largest` has only the first few. */
  size: { files: number; added: number; removed: number; largest: ChangedFile[]; notable?: Notable[] };
  submodules?: SubmoduleNotes;
  /** The files in which a conflict is still marked, if there are any. */
  conflicts?: string[];
}

/** A worktree's files on their way from one tree to another. */
export interface FileMove {
  /** The id of what it is done for. */
  cause: string;
  before: string;
  after: string;
  /** The commit that the branch moves to as well, which the change is then measured from. */
  base?: string;
  /** What it follows on that commit, or `null` for nothing. Unset: a new commit is one of the base. */
  follows?: Follows | null;
}

/** A task's files: their latest snapshot, which is what the card shows, and how they got there. */
export interface Change extends Snapshot {
  /** It counts only while its tree is `tree`. */
  check?: Check;
  /** The first check that came to a result. It is forgotten once the base has taken the change in. */
  firstCheck?: Pick<Check, "tree" | "state">;
  /** It goes up when the base has taken the whole change in, so what follows is other work. */
  round?: number;
  /** How often a failed check has gone back since somebody last asked for something, and after which turn. */
  fixes?: { attempts: number; turnId: string };
  /** How the last turn on these files ended. */
  lastTurn?: TurnEnd;
  /** `lastTurn` as a parked turn found it, since that turn counts as stopped while it waits. */
  beforeParking?: { turnId: string; lastTurn?: TurnEnd };
  /** Oldest first. The first `applied` are in the files, and the rest are undone. */
  steps: Step[];
  applied: number;
  /** Who asked for its first turn. */
  askedBy?: Person;
}

/** The check of the tree that the card shows. */
export function checkOf({ check, tree }: Change): Check | undefined {
  return check?.tree === tree ? check : undefined;
}

/** The change's base, if the check fails only as it does there. */
export function alreadyFailingOn(change: Change): RedBase | undefined {
  const redBase = checkOf(change)?.redBase;
  return redBase?.explainsAll && redBase.commit === change.from ? redBase : undefined;
}

/** What an undo or a redo would move next. */
export function stepOf({ steps, applied }: Change, direction: "undo" | "redo"): Step | undefined {
  return steps[direction === "undo" ? applied - 1 : applied];
}

/** What Redo would bring back, oldest first. */
export const undoneTreesOf = ({ steps, applied }: Change): string[] => steps.slice(applied).map(({ after }) => after);

/** What is new in the snapshot is a step: `turn`'s, or nobody's. */
export function withSnapshot(
  change: Change,
  snapshot: Snapshot,
  turn?: StepTurn,
): Snapshot & Pick<Change, "steps" | "applied"> {
  // The conversation has gone on, so a redo must not put an older one in its place.
  const known = change.steps.map((step) =>
    turn && step.turn?.sessionKey === turn.sessionKey ? { ...step, turn: { ...step.turn, undoneAt: undefined } } : step,
  );
  if (snapshot.from !== change.from) return { ...snapshot, steps: [], applied: 0 };
  if (snapshot.tree === change.tree) return { ...snapshot, steps: known, applied: change.applied };

  const done = known.slice(0, change.applied);
  const last = done.at(-1);
  const { lastTurn: otherLastTurn } = turn && change.beforeParking?.turnId === turn.id ? change.beforeParking : change;
  const step = { before: change.tree, after: snapshot.tree, otherCheck: checkOf(change), otherLastTurn, turn };
  // A turn is looked at again after its check, and after a restart.
  const steps =
    last && last.turn?.id === turn?.id
      ? done.with(-1, { ...last, after: snapshot.tree })
      : [...done, step].slice(-MOST_STEPS);
  return { ...snapshot, steps, applied: steps.length };
}

/** Once the files have moved. The step and the change swap checks, so that neither tree is checked twice. */
export function withStepTaken(change: Change, direction: "undo" | "redo", undoneAt?: number): Partial<Change> {
  const step = stepOf(change, direction);
  if (!step) return {};
  const left = direction === "undo" ? step.after : step.before;
  const taken = {
    ...step,
    turn: step.turn && { ...step.turn, undoneAt },
    otherCheck: checkOf({ ...change, tree: left }),
    otherLastTurn: change.lastTurn,
  };
  return {
    steps: change.steps.map((each) => (each === step ? taken : each)),
    applied: change.applied + (direction === "undo" ? -1 : 1),
    lastTurn: step.otherLastTurn,
    // A check that did not finish is run anew.
    check: ["passed", "failed"].includes(step.otherCheck?.state ?? "") ? step.otherCheck : undefined,
  };
}
