import type { Place } from "./place.ts";

/** A `/focus` that waits for Discord's limit on new threads. */
export interface Move {
  /** The interaction that asked for it. */
  id: string;
  sessionKey: string;
  at: Place;
  memberId: string;
  opensAt: number;
  /** The session's thread, and its `archivedAt`, when it was asked for. */
  fromThread?: string;
  archivedAt?: number;
}
