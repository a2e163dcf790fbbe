import type { Place } from "./place.ts";
import { wordFor } from "./run.ts";
import { nameOf, type Session } from "./session.ts";
import type { Wait } from "./wait.ts";

export interface Activity {
  key: string;
  state: ActivityState;
  /** Why its next turn does not start. */
  waits?: Wait[];
  /** Present until its person's queue has let it start. `order` tells apart those of one moment. */
  queued?: { agentId: string; since: number; order: number };
  /** All its mail belongs to runs that have ended, so it only tidies up. */
  isLeftOver?: boolean;
  /** Its turn waits for an approval, and so keeps its process. */
  awaitsApproval?: boolean;
  turnId?: string;
  /** Where its running turn speaks. */
  speaksIn?: Place;
  /** Mail in its mailbox, that of the running turn included. */
  mail: number;
}

export type ActivityState = "queued" | "working" | "waiting-for-person" | "waiting-for-children" | "waiting-for-model";

export const STATE_WORDS: Record<ActivityState, string> = {
  queued: "queued",
  working: "working",
  "waiting-for-person": "waiting for a person",
  "waiting-for-children": "waiting for sub-agents",
  "waiting-for-model": "waiting for the model's provider",
};

/** What it is doing, else how its last work ended. */
export function stateOf(session: Session, activity: Activity | undefined, isBound = false): string {
  if (activity) return STATE_WORDS[activity.state];
  const rest = session.archivedAt && !isBound ? "archived" : "idle";
  const { lastStatus: status, lastStopped: stopped } = session;
  return status ? `${rest} (${wordFor({ status, stopped })})` : rest;
}

export function describeSession(session: Session, activity: Activity | undefined): string {
  const handle = session.taskName && session.taskName !== nameOf(session) ? ` (${session.taskName})` : "";
  return `${nameOf(session)}${handle} · ${stateOf(session, activity)} · ${session.key}`;
}
