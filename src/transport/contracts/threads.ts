import type { Place } from "../../domain/place.ts";
import type { Session } from "../../domain/session.ts";
import { defineContract } from "./contract.ts";

export interface ThreadRequest {
  session: Session;
  /** Where it was asked for. */
  at: Place;
  memberId: string;
  task?: string;
  /** Lines for the intro, on what the agent was given to read. */
  notes?: string[];
  /** The thread to use: `at` itself, or one that opens on the message with this id where that can be done. */
  threadId?: string;
  /** An earlier attempt may have made the thread without recording it. */
  isRetry?: boolean;
}

/** Discord's limit on new threads is reached. Nothing was opened, and the request can be made again at `opensAt`. */
export interface ThreadWait {
  opensAt: number;
}

/** What a worker asks of the front about threads. */
export interface ThreadsApi {
  /** Opens, binds and introduces the session's thread; gives the one it has, if it has one. */
  openThread(request: ThreadRequest): Promise<Place | ThreadWait>;
}

export const THREADS = defineContract<ThreadsApi>("threads");
