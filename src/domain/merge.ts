import { idFrom } from "../base/ids.ts";
import type { Person, Place } from "./place.ts";
import type { Merged } from "./task.ts";

/**
 * A change that has reached the base. It outlasts its task and its session, so it holds none of their words but the
 * commit's subject. Only its worker writes it.
 */
export interface Merge extends Merged {
  id: string;
  worker: string;
  project: string;
  commit: string;
  askedBy: Person;
  taskId: string;
  sessionKey: string;
  /** Where it was shipped. */
  place: Place;
  isPrivate: boolean;
  /** Its card stays in these threads, also once the task has a newer one. */
  card: { key: string; places: Place[] };
  /** What the forge's newly failing jobs said, for the agent that is to fix them. */
  failureReport?: string;
  /** Empty where the base lost the change in some other way than by Revert. */
  reverted?: { by?: Person; commit?: string };
}

/** A merge whose checks on the forge are being followed. */
export interface MergeWatch {
  /** The merge's. */
  id: string;
  worker: string;
  since: number;
  /** The commit that the base was at until then, once a failure has called for it. */
  before?: string;
  /** Since when no job has been pending. */
  quietSince?: number;
}

export const mergeIdOf = (project: string, commit: string): string => idFrom("merge", project, commit);
