import type { Clock } from "../../base/clock.ts";
import type { Logger } from "../../base/log.ts";
import type { Reloader } from "../../config/reloader.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";
import type { PlanMeter } from "../../domain/usage-limit.ts";
import type { ToolRegistry } from "../../tools/registry.ts";
import type { Processes } from "../../workspace/processes/processes.ts";

export interface AcpDeps {
  settings: Settings;
  /** Absent where no session runs. */
  reloader?: Reloader;
  clock: Clock;
  log: Logger;
  processes: Processes;
  /** Absent where no session runs. */
  tools?: ToolRegistry;
  /** Refuses while another session has the same conversation of the agent's open. Absent where no session runs. */
  holdConversation?(session: Session): Promise<void>;
  /** Keeps what an agent says is left of its plan. Absent where no session runs. */
  notePlan?(harness: string, meters: PlanMeter[]): Promise<void>;
  /** A file that a person sent, in base64. */
  readBlob(blobId: string): Promise<string | undefined>;
}
