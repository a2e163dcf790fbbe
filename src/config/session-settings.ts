import type { Session } from "../domain/session.ts";
import { mainKey } from "../domain/session-keys.ts";
import { agentOf, workspaceAt } from "./agents.ts";
import type { Settings } from "./settings.ts";

export function workspaceOf(settings: Settings, session: Session): string {
  return session.cwd ?? workspaceAt(settings, session.agentId, session.origin);
}

export function modelsOf(settings: Settings, session: Session): string[] {
  return session.models ?? agentOf(settings, session.agentId).models;
}

export function isSandboxed(settings: Settings, { agentId, key, acp, depth }: Session): boolean {
  const { mode } = agentOf(settings, agentId).sandbox;
  // A channel's session sets the rules for its spawns, whatever runs it.
  return !(acp && depth > 0) && (mode === "all" || (mode === "non-main" && key !== mainKey(agentId)));
}
