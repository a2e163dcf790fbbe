import type { Check } from "./change.ts";
import type { Person, Place } from "./place.ts";
import type { Finding } from "./proof.ts";
import type { SpawnRequest } from "./spawn.ts";
import type { Usage } from "./usage.ts";

/** The base's tests, and the files of its check, that a change has touched. */
export interface TouchedTests {
  changed: number;
  deleted: number;
  firstPath: string;
  hasCheckFiles?: boolean;
}

/** What the scoreboard shows of an entrant. It is stored, as a discard or a ship takes the change away. */
export interface Score {
  /** The words of its task's status. */
  status: string;
  /** The agent that has taken its task over. */
  handedTo?: string;
  isShipped?: boolean;
  isDiscarded?: boolean;
  usage: Usage;
  elapsedMs?: number;
  work?: {
    tree: string;
    files: number;
    added: number;
    removed: number;
    check?: Check["state"];
    tests?: TouchedTests;
    withoutEdits?: Finding["state"];
    withoutFix?: Finding["state"];
  };
}

export interface Entrant {
  /** A coding agent, or provider/id. */
  name: string;
  sessionKey: string;
  runId: string;
  /** Until the race has started. */
  request?: SpawnRequest;
  threadId?: string;
  ended?: { at: number; stopped?: boolean };
  score: Score;
}

/** Several agents on one task. Only its project's worker writes this record, each decision before acting on it. */
export interface Race {
  /** Also its worktrees' `alternativeGroup`. */
  id: string;
  worker: string;
  project: string;
  /** Where the scoreboard stands. */
  place: Place;
  by: Person;
  /** The opening of the task. */
  title: string;
  baseCommit: string;
  entrants: Entrant[];
  /** When Discord lets the last thread open, if its limit was reached. */
  threadsOpenAt?: number;
  /** Once every entrant has a thread. No agent works before that. */
  startedAt?: number;
  /** Why it never started. `isKnown`: whoever asked for it needs no ping to learn that. */
  calledOff?: { reason: string; isKnown: boolean };
  stoppedBy?: string;
  kept?: { index: number; by: Person; areOthersDiscarded?: boolean };
  /** Its scoreboard has been posted. */
  isShown?: boolean;
  /** Every entrant has ended, and that has been told. */
  isOver?: boolean;
}
