import type { Activity } from "../../domain/activity.ts";
import type { CutEntry } from "../../domain/entry.ts";
import type { SessionAgent } from "../../domain/handover.ts";
import type { Place } from "../../domain/place.ts";
import type { QueueMode } from "../../domain/session.ts";
import { defineContract } from "./contract.ts";

/** What the front asks of a session's worker. */
export interface SessionControlApi {
  /** Its sessions that have work. */
  activity(input: Record<string, never>): Promise<Activity[]>;
  isBusy(input: { key: string }): Promise<boolean>;
  /** Returns how many sessions had work. */
  stop(input: { key: string; by: string }): Promise<number>;
  /** Stops it and archives it. */
  close(input: { key: string; by: string }): Promise<void>;
  reset(input: { key: string; by: string }): Promise<void>;
  /** Ends its processes, and begins a conversation with `agent` that starts from `gist`. Safe to repeat. */
  changeAgent(
    input: { key: string; agent: SessionAgent; gist: string } & Required<Pick<CutEntry, "handover">>,
  ): Promise<void>;
  /** With no model, back to the agent's. Gives the model now in use. */
  setModel(input: { key: string; model?: string }): Promise<string>;
  /** `by` is the id of the person who takes it to that private thread. */
  moveToPrivate(input: { key: string; place: Place; by: string }): Promise<void>;
  setQueueMode(input: { key: string; queueMode: QueueMode }): Promise<void>;
}

export const SESSION_CONTROL = defineContract<SessionControlApi>("session-control");
