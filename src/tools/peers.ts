import type { Activity } from "../domain/activity.ts";
import type { Entry } from "../domain/entry.ts";
import type { Session } from "../domain/session.ts";
import type { Spawned, SpawnParameters } from "../domain/spawn.ts";

export interface Wait {
  seconds: number;
  /** Once it aborts, the answer goes to a later turn. */
  signal: AbortSignal;
}

/** What one turn may do with other sessions. The session tools are thin wrappers of this. */
export interface Peers {
  spawn(cause: string, parameters: SpawnParameters): Promise<Spawned>;
  /** Whether an announce is on its way that this turn has not heard. */
  expectsAnnounce(): boolean;
  /** Newest first. */
  children(): Promise<Session[]>;
  /** The sessions that `tools.sessions.visibility` lets it see. */
  visible(): Promise<Session[]>;
  /** Refuses a session that it may not see. */
  reach(key: string): Promise<Session>;
  entriesOf(session: Session): Promise<Entry[]>;
  activity(): Promise<Map<string, Activity>>;
  /** Returns how many sessions had work. */
  kill(child: Session): Promise<number>;
  /** Returns false where the child was idle, and got the message as a new run. */
  steer(cause: string, child: Session, message: string): Promise<boolean>;
  /** Returns the target's announce, or undefined if it is still at work after `wait.seconds`. */
  send(cause: string, target: Session, message: string, wait: Wait): Promise<string | undefined>;
}
