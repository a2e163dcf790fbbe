import type { Session } from "../domain/session.ts";
import { mainKey } from "../domain/session-keys.ts";
import { agentOf, workspaceAt } from "./agents.ts";
import type { Config } from "./schema.ts";
import type { Settings } from "./settings.ts";

export function workspaceOf(settings: Settings, session: Session): string {
  return session.cwd ?? workspaceAt(settings, session.agentId, session.origin);
}

export function modelsOf(settings: Settings, session: Session): string[] {
  return session.models ?? agentOf(settings, session.agentId).models;
}

export function isSandboxed(settings: Settings, { agentId, key, acp, depth, confinement }: Session): boolean {
  if (confinement || (acp && settings.config.acp.sandbox)) return true;
  const { mode } = agentOf(settings, agentId).sandbox;
  // A spawned coding agent takes after its caller, which its record holds, and not after the mode.
  return !(acp && depth > 0) && (mode === "all" || (mode === "non-main" && key !== mainKey(agentId)));
}

export type PermissionMode = NonNullable<Config["acp"]["permissionMode"]>;

export function permissionModeOf({ config }: Settings, isConfined: boolean): PermissionMode {
  return config.acp.permissionMode ?? (isConfined ? "approve-all" : "ask");
}
