/**
 * How the earlier task stands, as the one that follows it sees it.
 * - `ready`: at rest with a checked change, which the follower does not have yet.
 * - `pending`: nothing new for the follower, and nothing for a person to decide.
 * - `stuck`: it needs a person before the follower can start.
 * - `gone`: discarded, closed or deleted, or its change has been taken back.
 */
export type EarlierState = "pending" | "ready" | "merging" | "merged" | "stuck" | "gone" | "private";

/** A task's tie to the one that it was spawned `after`. It ends when the task moves to a commit of the base. */
export interface Follows {
  /** The earlier task's id. */
  task: string;
  /** How often that had merged before, so that a higher count means the change in question. */
  merges: number;
  state: EarlierState;
  /** Why it is `stuck`, as a sentence. */
  reason?: string;
  /** Unset until the follower has started. */
  standsOn?: {
    /** The follower's `from`: the earlier task's files on top of that task's `from`. It is never pushed. */
    commit: string;
    tree: string;
    /** What the earlier task stood on in turn. */
    below?: Follows;
  };
}

interface Follower {
  follows?: Follows;
}

/** What a task follows once its files have moved. */
export function followsAfter(
  task: Follower & { from: string },
  { base = task.from, follows }: { base?: string; follows?: Follows | null },
): Follows | undefined {
  return follows === undefined && base === task.from ? task.follows : (follows ?? undefined);
}

/** Whether its `from` holds an agent's work, and is no commit of the base. */
export const standsOnTask = ({ follows }: Follower): boolean => follows?.standsOn !== undefined;

export const awaitsEarlier = ({ follows }: Follower): boolean => follows !== undefined && follows.state !== "merged";

/** Whether a person must decide how it goes on. */
export const isHeldUp = ({ follows }: Follower): boolean =>
  follows !== undefined && ["stuck", "gone", "private"].includes(follows.state);

/** A merge may join the queue behind the earlier task's. */
export const allowsShip = (state: EarlierState | undefined): boolean =>
  state === undefined || state === "merging" || state === "merged";

/** The ids of the unmerged tasks below it, nearest first. */
export function tasksBelow(follows: Follows | undefined): string[] {
  return follows && follows.state !== "merged" ? [follows.task, ...tasksBelow(follows.standsOn?.below)] : [];
}
