import type { Clock } from "../../base/clock.ts";
import type { Logger } from "../../base/log.ts";
import type { Settings } from "../../config/settings.ts";
import type { ToolRegistry } from "../../tools/registry.ts";
import type { Processes } from "../../workspace/processes/processes.ts";

export interface ServerDeps {
  settings: Settings;
  clock: Clock;
  log: Logger;
  processes: Processes;
  tools: ToolRegistry;
}
