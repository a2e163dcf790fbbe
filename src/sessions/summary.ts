import type { Settings } from "../config/settings.ts";
import { oneLine, quote, tail } from "../text.ts";
import type { Activity } from "./api.ts";
import type { ActivityState } from "./posts.ts";
import { wordFor } from "./run.ts";
import { isSandboxed, modelsOf, nameOf, type Session, workspaceOf } from "./session.ts";
import { formatTokens, formatUsage } from "./usage.ts";

export type Fact = [label: string, value: string];

/** About how many characters a line holds on a phone. */
export const PHONE_LINE = 45;
const AGENT_CHARS = 16;

export const STATE_WORDS: Record<ActivityState, string> = {
  queued: "queued",
  working: "working",
  "waiting-for-person": "waiting for a person",
  "waiting-for-children": "waiting for sub-agents",
  "waiting-for-model": "waiting for the model's provider",
};

/** What it is doing, else how its last work ended. */
export function stateOf(session: Session, activity: Activity | undefined, isBound = false): string {
  if (activity) return STATE_WORDS[activity.state];
  const rest = session.archivedAt && !isBound ? "archived" : "idle";
  const { lastStatus: status, lastStopped: stopped } = session;
  return status ? `${rest} (${wordFor({ status, stopped })})` : rest;
}

export function describeSession(session: Session, activity: Activity | undefined): string {
  const handle = session.taskName && session.taskName !== nameOf(session) ? ` (${session.taskName})` : "";
  return `${nameOf(session)}${handle} · ${stateOf(session, activity)} · ${session.key}`;
}

/** What a session is: its agent, model and folder. */
function setUpOf(settings: Settings, session: Session): Fact[] {
  const { acp, thinking, worktree } = session;
  const model = acp ? acp.model : modelsOf(settings, session)[0];
  const shownModel = model ? quote(model) : acp ? "the agent's own" : "none";
  return [
    ["Agent", `${quote(acp?.harness ?? session.agentId)}${isSandboxed(settings, session) ? ", sandboxed" : ""}`],
    ["Model", `${shownModel}${thinking ? `, thinking ${thinking}` : ""}`],
    ["Folder", quote(workspaceOf(settings, session))],
    ...(worktree ? [["Branch", quote(worktree.branch)] satisfies Fact] : []),
  ];
}

/** The same in two lines of a phone. A model and a path lose their start, as their end says most. */
export function briefSetUpOf(settings: Settings, session: Session): Fact[] {
  const endOf = (text: string, taken: string): string => {
    const [whole, room] = [settings.secrets.hide(text), PHONE_LINE - taken.length];
    return quote(whole.length > room ? `…${tail(whole, room - 1)}` : whole);
  };
  const { acp, worktree } = session;
  const agent = oneLine(acp?.harness ?? session.agentId, AGENT_CHARS);
  const model = acp ? acp.model : modelsOf(settings, session)[0];
  const shownModel = model ? endOf(model, `Agent: ${agent} · `) : acp ? "its own model" : "no model";
  const [label, where] = worktree ? ["Branch", worktree.branch] : ["Folder", workspaceOf(settings, session)];
  return [
    ["Agent", `${quote(agent)} · ${shownModel}`],
    [label, endOf(where, `${label}: `)],
  ];
}

export function factsAbout(settings: Settings, session: Session): Fact[] {
  const { context, usage } = session;
  const share = context && Math.round((100 * context.used) / context.window);
  return [
    ...setUpOf(settings, session),
    [
      "Context",
      context
        ? `${formatTokens(context.used)} of ${formatTokens(context.window)} tokens (${share}%)`
        : "not measured yet",
    ],
    ["Usage", formatUsage(usage)],
  ];
}
