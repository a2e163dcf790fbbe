import type { Backend } from "./backend/backend.ts";
import type { Settings } from "./config/settings.ts";
import type { Logger } from "./log.ts";
import type { Poster } from "./sessions/poster.ts";
import type { Clock } from "./time/clock.ts";

/** What every part of a running Bobbin stands on. */
export interface Services extends Backend {
  settings: Settings;
  clock: Clock;
  log: Logger;
  poster: Poster;
}

export interface WorkerServices extends Services {
  worker: string;
  /** Aborts when the process has been told to stop. */
  draining: AbortSignal;
}
