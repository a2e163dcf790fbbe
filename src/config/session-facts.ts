import { oneLine, quote, tail } from "../base/text.ts";
import type { Fact } from "../domain/post.ts";
import type { Session } from "../domain/session.ts";
import { formatTokens, formatUsage } from "../domain/usage.ts";
import { isSandboxed, modelsOf, workspaceOf } from "./session-settings.ts";
import type { Settings } from "./settings.ts";

/** About how many characters a line holds on a phone. */
export const PHONE_LINE = 45;
const AGENT_CHARS = 16;

/** Unconfined, a native session still has Bobbin's path checks. A coding agent has nothing, so that is said too. */
function sandboxNoteOf(settings: Settings, session: Session): string {
  if (isSandboxed(settings, session)) return ", sandboxed";
  return session.acp ? ", no sandbox" : "";
}

/** A session's agent, model and folder. */
function setUpOf(settings: Settings, session: Session): Fact[] {
  const { acp, thinking, worktree } = session;
  const model = acp ? acp.model : modelsOf(settings, session)[0];
  const shownModel = model ? quote(model) : acp ? "the agent's own" : "none";
  return [
    ["Agent", `${quote(acp?.harness ?? session.agentId)}${sandboxNoteOf(settings, session)}`],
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
  const sandbox = sandboxNoteOf(settings, session);
  const shownModel = model ? endOf(model, `Agent: ${agent}${sandbox} · `) : acp ? "its own model" : "no model";
  const [label, where] = worktree ? ["Branch", worktree.branch] : ["Folder", workspaceOf(settings, session)];
  return [
    ["Agent", `${quote(agent)}${sandbox} · ${shownModel}`],
    [label, endOf(where, `${label}: `)],
  ];
}

/** The least that a person must know of a task: who works on it, how confined, and on which branch. */
export function taskSetUpOf(settings: Settings, session: Session): string {
  const { acp, agentId, worktree } = session;
  const agent = `${quote(oneLine(acp?.harness ?? agentId, AGENT_CHARS))}${sandboxNoteOf(settings, session)}`;
  return worktree ? `${agent} · ${quote(worktree.branch, 70)}` : agent;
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
