import type { Clock } from "../base/clock.ts";
import type { Fault } from "../base/faults.ts";
import type { Logger } from "../base/log.ts";
import type { Reloader } from "../config/reloader.ts";
import type { Settings } from "../config/settings.ts";
import type { ToolTraits } from "../domain/tool-traits.ts";
import type { Backend } from "./backend.ts";
import type { Poster } from "./poster.ts";

/** The services that every part of a running Bobbin depends on. */
export interface Services extends Backend {
  /** A reload changes them in place. */
  settings: Settings;
  reloader: Reloader;
  clock: Clock;
  log: Logger;
  /** The latest errors that this process logged, newest first. */
  faults: readonly Fault[];
  poster: Poster;
  /** The tool registry, as far as policy needs it. */
  tools: { list(): Promise<ToolTraits[]> };
}

export interface WorkerServices extends Services {
  worker: string;
  /** Aborts when the process has been told to stop. */
  draining: AbortSignal;
}
