import type { Person, Place } from "./place.ts";
import type { Ending } from "./run.ts";
import type { SpawnParameters } from "./spawn.ts";

/** Worst first. */
export const SEVERITIES = ["high", "medium", "low"] as const;

export interface Finding {
  severity: (typeof SEVERITIES)[number];
  /** `path:line`, or a path alone. */
  where?: string;
  text: string;
}

/** A reviewer's reply, parsed. */
export interface Verdict {
  findings: Finding[];
  /** Its other words. */
  remarks: string;
  /** It said that it found nothing, which is more than naming no finding. */
  isClean: boolean;
}

/** A second agent's review of one snapshot of a change. */
export interface Review {
  /** That of the reviewer's run. */
  id: string;
  cause: string;
  worker: string;
  changeId: string;
  authorKey: string;
  /** Where the findings go. */
  place: Place;
  /** Who pays for it. */
  askedBy: Person;
  /** The project's `review` started it, and nobody waits for it. */
  isAutomatic: boolean;
  reviewer: Reviewer;
  focus?: string;
  /** The base commit and the snapshot. */
  from: string;
  tree: string;
  /** The change's, at that time. */
  round?: number;
  /** What the project lets its tasks reach. */
  network?: string[];
  isConfined: boolean;
  ending?: Ending;
  /** Present once it has succeeded. */
  verdict?: Verdict;
  /** Its time and cost. */
  stats?: string;
  sentBy?: string;
}

export interface Reviewer {
  /** A coding agent, a native agent or provider/id. */
  name: string;
  /** The entry of `agents.list` whose rules apply to its spawn. */
  rulesOf: string;
  parameters: Pick<SpawnParameters, "runtime" | "agentId" | "model">;
}

/** What is known of one change's reviews. */
export interface ChangeReviews {
  /** Those that have ended, oldest first. */
  ids?: string[];
  /** The last that succeeded. */
  latestId?: string;
  /** The last message from a person. An automatic review's id follows from it. */
  request?: { mailId: string; person: Person };
}

/** The same files on another base are another diff, as when a task keeps the change that it stood on. */
export function isReviewOf(review: Review | undefined, { from, tree }: Pick<Review, "from" | "tree">): boolean {
  return review?.tree === tree && review.from === from;
}
