import type { KeyedMutex } from "../base/keyed-mutex.ts";
import type { Reconciler } from "../base/reconciler.ts";
import type { UnderWay } from "../base/under-way.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Background } from "./background.ts";
import type { Forge } from "./forges/forge.ts";
import type { TaskRecords } from "./records.ts";

/** A check or an operation that this process is carrying out. */
export interface Running {
  session: Session;
  stopper: AbortController;
  /** It never rejects. */
  ended: Promise<void>;
}

/** What the parts of a task's life share on one worker. */
export interface TaskHost extends HostContext {
  tasks: TaskRecords;
  background: Background;
  /** What runs outside turns, reconcilers and background jobs. */
  underWay: UnderWay;
  /** Both by the task's id. */
  checks: Map<string, Running>;
  operations: Map<string, Running>;
  /** By project. */
  baseChecks: Map<string, Running & { isBackground?: boolean }>;
  /** By the id of a task, a project, a pull request's task, a race, a merge, and for the rest a task again. */
  reconcilers: Record<"task" | "project" | "pullRequest" | "race" | "merge" | "chain" | "evidence", Reconciler>;
  locks: {
    /** By the task's id. Whatever snapshots a worktree or moves its files holds this. */
    files: KeyedMutex;
    /** By the task's id. Whatever saves a pull request holds this, and takes `files` only after it. */
    pullRequests: KeyedMutex;
    /** By project, so that its changes land one at a time, in the order of their approval. */
    ships: KeyedMutex;
    /** By project: one request at a time, as GitHub asks of its clients. */
    forges: KeyedMutex;
    /** By the merge's id. Whatever changes its record holds this. */
    merges: KeyedMutex;
  };
  /** By project. Each remembers its ETags and its rate limit, until a reload changes its settings. */
  forges: Map<string, { madeFrom: unknown; forge: Forge }>;
  /** Aborts once the turns have ended or been cut short. What is left goes on at the next start. */
  stopping: AbortSignal;
}
