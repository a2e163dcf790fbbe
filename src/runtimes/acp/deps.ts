import type { Settings } from "../../config/settings.ts";
import type { Logger } from "../../log.ts";
import type { Session } from "../../sessions/session.ts";
import type { Clock } from "../../time/clock.ts";
import type { Processes } from "../../workspace/processes.ts";

export interface AcpDeps {
  settings: Settings;
  clock: Clock;
  log: Logger;
  processes: Processes;
  /** Refuses while another session has the same conversation of the agent's open. Absent where no session runs. */
  holdConversation?(session: Session): Promise<void>;
  /** A file that a person sent, in base64. */
  readBlob(blobId: string): Promise<string | undefined>;
}
