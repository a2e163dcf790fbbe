import type { Person, Place } from "./place.ts";
import type { Usage } from "./usage.ts";

export type RunStatus = "success" | "error" | "timeout" | "unknown";
export type RunState = "queued" | "running" | "succeeded" | "failed" | "timed_out" | "cancelled" | "lost";

export type Requester =
  | { kind: "person"; person: Person; place: Place }
  | {
      kind: "session";
      key: string;
      /** The requester's own run, which waits for this one. */
      runId?: string;
      /** Where the requester was speaking. */
      place?: Place;
    };

/** How a turn or a run ended, as the runtime saw it. */
export interface Ending {
  status: RunStatus;
  /** The cause and the fix, unless it was a success. */
  reason?: string;
  stopped?: boolean;
  /** The turn went well, but the work is not done: a question waits for a person. */
  asks?: boolean;
  /** A button that offers a way on. */
  offer?: "continue" | "start-afresh";
}

export interface Outcome extends Ending {
  result: string;
  endedAt: number;
  /** Where the answer has already been shown. */
  shownIn?: Place;
  /** Its task's card is its announce in the thread. */
  hasCard?: boolean;
  /** The requester was stopped with it, and must not be woken. */
  quiet?: boolean;
}

/** A job that somebody waits for. */
export interface Run {
  id: string;
  sessionKey: string;
  worker: string;
  source: "subagent" | "cron";
  runtime: "subagent" | "acp";
  /** `silent`: its announce pings nobody. `none`: it is not posted, as a feature shows the result. */
  notify: "done_only" | "silent" | "none";
  requester: Requester;
  /** The user whose daily budget is charged. */
  payer: string;
  /** How many messages between agents led here. */
  hops: number;
  /** It is the task that its session was spawned for. */
  opensSession: boolean;
  /** It takes its turn in its person's queue, under this agent's `maxChildrenPerAgent`. */
  queuesUnder?: string;
  title: string;
  createdAt: number;
  startedAt?: number;
  timeoutMs: number;
  /** Time in the queue or waiting for a person, which the timeout leaves out. */
  pausedMs: number;
  pausedSince?: number;
  /** Of the turns that have ended, the last of which is `lastTurnId`. */
  usage: Usage;
  /** Of a turn that was parked, and has not ended. */
  parkedUsage?: Usage;
  lastTurnId?: string;
  lastText?: string;
  outcome?: Outcome;
}

/** How people read an ending. To an agent, a stop is an `error`. */
export const wordFor = ({ status, stopped }: Ending): RunStatus | "stopped" => (stopped ? "stopped" : status);

export function runStateOf({ outcome, startedAt }: Run): RunState {
  if (!outcome) return startedAt === undefined ? "queued" : "running";
  if (outcome.stopped) return "cancelled";
  return ({ success: "succeeded", error: "failed", timeout: "timed_out", unknown: "lost" } as const)[outcome.status];
}

/** Who asks for a run, and what caused it. */
export interface RunOrigin {
  /** Ids follow from it: an interaction, a tool call or a schedule's firing. */
  cause: string;
  requester: Requester;
  payer: string;
  hops?: number;
  source?: Run["source"];
}
