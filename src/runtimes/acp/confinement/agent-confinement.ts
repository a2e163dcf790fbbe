import { agentOf } from "../../../config/agents.ts";
import { isSandboxed, runsWithoutApproval } from "../../../config/session-settings.ts";
import type { Settings } from "../../../config/settings.ts";
import type { ConversationSources, Session } from "../../../domain/session.ts";
import type { Confinement } from "../../../workspace/sandbox/confinement.ts";

/** What a session, or a probe, adds to an agent's confinement. */
export interface AgentConfinement
  extends Pick<Confinement, "session" | "rules" | "worktree" | "isReadOnly" | "hosts" | "read" | "hide"> {
  /**
   * `kept` holds a conversation. The others start from the operator's settings. `throwaway` ends with its process, and
   * so does `listing`, which has the operator's histories too.
   */
  state: "kept" | "fresh" | "throwaway" | "listing";
  /** Whether the sandbox takes the place of approvals. */
  isUnasked?: boolean;
  /** Whether a tool call of the agent is running. A probe and a terminal cannot tell. */
  isInTool?(): Promise<boolean>;
  /** The conversation that a `kept` state starts with, if the session has none yet. */
  conversation?: ConversationSources & { id: string };
}

export function sessionConfinement(settings: Settings, session: Session): AgentConfinement | undefined {
  if (!isSandboxed(settings, session)) return undefined;
  const { agentId, worktree, confinement, acp } = session;
  // One that was not resumed lacks a state only if it began unconfined.
  const sources = acp?.resumedFrom ?? { sessionKeys: [], outside: true };
  return {
    session,
    rules: agentOf(settings, agentId).sandbox,
    worktree,
    isReadOnly: session.planning !== undefined,
    hosts: confinement?.network,
    state: acp?.hasHistory ? "kept" : "fresh",
    isUnasked: runsWithoutApproval(settings, session),
    conversation: acp?.hasHistory && acp.sessionId ? { ...sources, id: acp.sessionId } : undefined,
  };
}

/** A probe is confined as `like` is. Without one, it is `bobbin doctor`'s. */
export function probeConfinement(settings: Settings, like?: Session): AgentConfinement | undefined {
  const { acp, agents } = settings.config;
  if (like) {
    const confinement = sessionConfinement(settings, like);
    return confinement && { ...confinement, session: undefined, state: "throwaway" };
  }
  if (acp.sandbox === false) return undefined;
  // `bobbin doctor` gives the sandbox a scratch data folder, so the real one must be named.
  return { rules: agents.defaults.sandbox, hide: [settings.dataDir], state: "throwaway", isUnasked: acp.sandbox };
}
