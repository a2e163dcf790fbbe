import type { Place } from "./place.ts";
import type { Session } from "./session.ts";

/** A thread, or a DM, whose messages go to one session. */
export interface Binding {
  sessionKey: string;
  /** Copied from the session, so that routing a message needs no read. */
  worker: string;
  /** Copied from the session, so that it stays confined if its record is damaged. */
  confinement?: Session["confinement"];
  /** Copied from the session, so that damage to its record does not transfer it to whoever bound the thread. */
  owner?: string;
  place: Place;
  boundBy: string;
  boundAt: number;
  /** Its max-age counts from here, if its work was kept waiting when a timer last fell due. */
  agesFrom?: number;
  /** When somebody asked for it, by Discord's clock. What the thread held before was not meant for the session. */
  since?: number;
  /** The last message or turn that is known here. Expiry first asks the session whether there was a later turn. */
  activeAt: number;
  /** This thread's overrides. */
  timers: Timers;
}

export type TimerName = "idle" | "max-age";

/** In milliseconds. 0 is off, and a timer that is unset is inherited. */
export type Timers = Partial<Record<TimerName, number>>;
