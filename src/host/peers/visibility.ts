import { isSandboxed } from "../../config/session-settings.ts";
import type { Settings } from "../../config/settings.ts";
import { ancestorsInReach, privatePlaceOf, type Session } from "../../domain/session.ts";

/** The rule that keeps `other` from `viewer`, if one does. */
export function whyHidden(settings: Settings, viewer: Session, other: Session): string | undefined {
  const { sessions, agentToAgent } = settings.config.tools;
  const rule = `tools.sessions.visibility is "${sessions.visibility}"`;
  if (other.key === viewer.key) return undefined;
  if (isPrivateFrom(viewer, other)) return "it belongs to a private thread or a DM";
  if (sessions.visibility === "self") return rule;
  if (isDescendant(other, viewer)) return undefined;
  if (sessions.visibility === "tree") return rule;
  if (isSandboxed(settings, viewer)) return "a sandboxed session sees only its own descendants";
  if (viewer.planning) return "a session that is still planning sees only its own descendants";
  if (other.agentId === viewer.agentId) return undefined;
  if (sessions.visibility === "agent") return rule;
  if (!agentToAgent.enabled) return "tools.agentToAgent.enabled is false";
  const { allow = ["*"] } = agentToAgent;
  const allowed = allow.includes("*") || [viewer, other].every(({ agentId }) => allow.includes(agentId));
  return allowed ? undefined : "tools.agentToAgent.allow does not name both agents";
}

/** No setting opens it. */
export function isPrivateFrom(viewer: Session, other: Session): boolean {
  const place = privatePlaceOf(other);
  return place !== undefined && place !== privatePlaceOf(viewer) && !ancestorsInReach(other).includes(viewer.key);
}

function isDescendant(session: Session, ancestor: Session): boolean {
  return session.lineage.includes(ancestor.key) || session.spawnedUnder === ancestor.key;
}
