import type { Person, Place } from "./place.ts";
import type { Worktree } from "./session.ts";

export interface ChangedFile {
  path: string;
  /** A binary file counts no lines. */
  added: number;
  removed: number;
}

/** Paths from the worktree's top. */
export interface SubmoduleNotes {
  /** What was changed inside a submodule, which no snapshot holds. */
  edited: string[];
  /** The submodules that could not be filled. */
  empty: string[];
}

/** What came of a project's `check` on one tree. `outdated`: the files changed while it ran. */
export interface Check {
  tree: string;
  state: "running" | "passed" | "failed" | "stopped" | "outdated";
  elapsedMs?: number;
  /** Why it did not pass, in one line. */
  summary?: string;
  /** What the agent reads of a failed check's log. */
  output?: string;
  /** The lines of that log which the card shows. */
  lines?: string[];
  /** Where the worker keeps the whole of it. */
  logPath?: string;
}

/** One thing that `/undo` takes back: a turn, or what happened to the files between two turns. */
export interface Step {
  /** Git trees. */
  before: string;
  after: string;
  /** The check of `before`, and while the step is undone that of `after`. */
  otherCheck?: Check;
  turn?: {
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
  };
}

/** The work in one worktree, whichever sessions did it. Only its worker writes this record. */
export interface Change {
  id: string;
  worktree: Worktree;
  /** The commit that it is measured from. */
  from: string;
  /** The latest snapshot, which is what the card shows. */
  tree: string;
  /** Of `tree` against `from`. `largest` has only the first few. */
  size: { files: number; added: number; removed: number; largest: ChangedFile[] };
  submodules?: SubmoduleNotes;
  /** It counts only while its tree is `tree`. */
  check?: Check;
  /** The first check that came to a result. It is forgotten once the base has taken the change in. */
  firstCheck?: Pick<Check, "tree" | "state">;
  /** It goes up when the base has taken the whole change in, so what follows is other work. */
  round?: number;
  /** How often a failed check has gone back since somebody last asked for something, and after which turn. */
  fixes?: { attempts: number; turnId: string };
  /** Oldest first. The first `applied` are in the files, and the rest are undone. */
  steps: Step[];
  applied: number;
  /** The sessions that have worked on it, each with the place of its card. */
  sessions: { key: string; place?: Place }[];
  /** Who asked for its first turn. */
  askedBy?: Person;
  /** An undo or a redo that is under way. */
  moving?: {
    direction: "undo" | "redo";
    cause: string;
    by: string;
    place: Place;
    /** Set for somebody who may move only a turn that they asked for. */
    onlyTurnOf?: string;
    /** How long the transcript of the step's session was. */
    transcriptLength?: number;
  };
  /** Its last snapshot is kept under `ref` until `keptUntil`. */
  discarded?: {
    by: string;
    /** What the card says in place of "Discarded", where the work has not been given up. */
    headline?: string;
    ref: string;
    keptUntil: number;
    state: "removing" | "removed" | "resumed";
  };
}

/** A change with something left to do at `dueAt`. Start-up reads these, and no change. */
export interface DueChange {
  id: string;
  worker: string;
  dueAt: number;
}

/** The check of the tree that the card shows. */
export function checkOf({ check, tree }: Change): Check | undefined {
  return check?.tree === tree ? check : undefined;
}

/** What an undo or a redo would move next. */
export function stepOf({ steps, applied }: Change, direction: "undo" | "redo"): Step | undefined {
  return steps[direction === "undo" ? applied - 1 : applied];
}
