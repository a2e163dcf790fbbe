import type { Person, Place } from "./place.ts";

/** What a task takes back: all that the base gained from `before` to `commit`. */
export interface Revert {
  mergeId: string;
  before: string;
  commit: string;
  message: string;
  /** The way to ship that is tried first. */
  how: string;
}

/** The tap on Revert. It stands only for the files that git made, and for one try. */
export interface RevertApproval {
  tree: string;
  by: Person;
  place: Place;
}
