import { modelsOf } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";

/** What a session competes as: its coding agent, with the model if one was chosen, or else its provider/id. */
export function competitorOf(settings: Settings, session: Session): string {
  const { acp } = session;
  if (acp) return acp.model ? `${acp.harness} (${acp.model})` : acp.harness;
  return modelsOf(settings, session)[0] ?? session.agentId;
}
