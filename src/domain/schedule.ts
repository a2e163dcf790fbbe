import type { Person, Place } from "./place.ts";

export interface Schedule {
  id: string;
  task: string;
  /** Absent for a delay, which fires once. */
  cron?: string;
  timezone: string;
  nextAt: number;
  place: Place;
  creator: Person;
  /** The session that was bound where it was made, and does the task. Unset: each firing spawns a sub-agent. */
  sessionKey?: string;
  lastRunId?: string;
  /** Why its last firing did not run. */
  problem?: string;
  paused?: boolean;
  /** The id of the notice that its session's closing paused it, until that is in the outbox. */
  owedNoticeId?: string;
}
