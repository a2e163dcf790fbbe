import { agentOf } from "../../../config/agents.ts";
import { isSandboxed } from "../../../config/session-settings.ts";
import type { Settings } from "../../../config/settings.ts";
import type { Session } from "../../../domain/session.ts";
import type { Confinement } from "../../../workspace/sandbox/confinement.ts";

/** What a session, or a probe, adds to an agent's confinement. */
export interface AgentConfinement
  extends Pick<Confinement, "session" | "rules" | "worktree" | "hosts" | "read" | "hide"> {
  /** `kept` holds a conversation. The others start from the operator's settings, and `throwaway` ends with its process. */
  state: "kept" | "fresh" | "throwaway";
}

export function sessionConfinement(settings: Settings, session: Session): AgentConfinement | undefined {
  if (!isSandboxed(settings, session)) return undefined;
  const { agentId, worktree, confinement, acp } = session;
  const rules = agentOf(settings, agentId).sandbox;
  return { session, rules, worktree, hosts: confinement?.network, state: acp?.hasHistory ? "kept" : "fresh" };
}

/** A probe is confined wherever a spawn by its caller would be. */
export function probeConfinement(settings: Settings, caller?: Session): AgentConfinement | undefined {
  if (!settings.config.acp.sandbox && !(caller && isSandboxed(settings, caller))) return undefined;
  if (caller)
    return { rules: agentOf(settings, caller.agentId).sandbox, worktree: caller.worktree, state: "throwaway" };
  // `bobbin doctor` gives the sandbox a scratch data folder, so the real one must be named.
  return { rules: settings.config.agents.defaults.sandbox, hide: [settings.dataDir], state: "throwaway" };
}
