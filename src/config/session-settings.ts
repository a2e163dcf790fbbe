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

/** Whether it is confined by a setting or by its project. The sandbox then takes the place of approvals. */
export function runsWithoutApproval(settings: Settings, { agentId, key, acp, depth, confinement }: Session): boolean {
  if ((confinement && !confinement.asks) || (acp && settings.config.acp.sandbox)) return true;
  const { mode } = agentOf(settings, agentId).sandbox;
  // A spawned coding agent inherits this from its caller, as its record says, and ignores the mode.
  return !(acp && depth > 0) && (mode === "all" || (mode === "non-main" && key !== mainKey(agentId)));
}

/** Whether it is a coding agent that nothing but the default confines. In a project, the project decides. */
export function followsSandboxDefault(settings: Settings, session: Session): boolean {
  const { acp, project, confinement } = session;
  if (!acp || confinement || runsWithoutApproval(settings, session)) return false;
  return acp.isConfined ?? (settings.config.acp.sandbox === undefined && !project);
}

export function isSandboxed(settings: Settings, session: Session): boolean {
  return !!session.confinement || runsWithoutApproval(settings, session) || followsSandboxDefault(settings, session);
}

export type PermissionMode = NonNullable<Config["acp"]["permissionMode"]>;

export function permissionModeOf({ config }: Settings, isUnasked: boolean | undefined): PermissionMode {
  return config.acp.permissionMode ?? (isUnasked ? "approve-all" : "ask");
}
