import type { Activity } from "./activity.ts";

export const MOST_QUEUED = 50;

/** Where one person's spawns stand against their `maxChildrenPerAgent`. */
export interface Line {
  /** How many use up the limit. */
  atWork: number;
  /** Those that wait for nothing but their turn, the first to start first. */
  ready: Activity[];
  /** How many have yet to start, and wait for something else first. */
  notReady: number;
}

/** Work that waits for an answer, another task or a usage limit holds no process, and leaves its place to the next. */
function usesLimit({ queued, isLeftOver, state, awaitsApproval, waits = [] }: Activity): boolean {
  const awaitsAnswer = state === "waiting-for-person" && !awaitsApproval;
  return !queued && !isLeftOver && !awaitsAnswer && waits.every(({ on }) => on === "race");
}

/** Sorts work that has begun first, and then what is queued, oldest first. */
export function byQueueOrder({ queued: a }: Activity, { queued: b }: Activity): number {
  return (a?.since ?? 0) - (b?.since ?? 0) || (a?.order ?? 0) - (b?.order ?? 0);
}

export function lineOf(activities: Activity[]): Line {
  const queued = activities.filter((each) => each.queued);
  const ready = queued.filter(({ waits = [] }) => waits.every(({ on }) => on === "queue")).sort(byQueueOrder);
  return { atWork: activities.filter(usesLimit).length, ready, notReady: queued.length - ready.length };
}

/** The place of the one at `index` of `ready`: 1 if it is the next to start, and 0 if it may start now. */
export function placeIn({ atWork }: Line, index: number, limit: number): number {
  return Math.max(0, index + 1 - Math.max(0, limit - atWork));
}
