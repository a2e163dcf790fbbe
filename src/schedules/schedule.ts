import type { Person, Place } from "../sessions/place.ts";

export interface Schedule {
  id: string;
  task: string;
  /** Absent for a delay, which fires once. */
  cron?: string;
  timezone: string;
  nextAt: number;
  place: Place;
  creator: Person;
  /** Why its last firing did not run. */
  problem?: string;
}
