import { quote } from "../../src/base/text.ts";
import { workspaceOf } from "../../src/config/session-settings.ts";
import { type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { timestamp } from "../../src/discord/view/message.ts";
import type { AgentSession } from "../../src/domain/coding-agent.ts";
import { nameOf, type Session } from "../../src/domain/session.ts";
import { mayResume, reachableSessions, sessionHere } from "../../src/sessions/reach.ts";
import { CODING_AGENTS } from "../../src/transport/contracts/coding-agents.ts";
import { harness } from "../options.ts";
import { paged } from "../wording.ts";

/** A confined session has a history of its own, which the agent's list does not cover. */
async function confinedSessions(context: Context, caller: Session, harness?: string): Promise<AgentSession[]> {
  const { settings } = context.bot;
  const cwd = workspaceOf(settings, caller);
  return (await reachableSessions(context)).flatMap((session) => {
    const { acp, lastTurnAt = session.createdAt } = session;
    if (!acp?.sessionId || !acp.isConfined || workspaceOf(settings, session) !== cwd) return [];
    if (harness && harness !== acp.harness) return [];
    const title = harness ? nameOf(session) : `${acp.harness}: ${nameOf(session)}`;
    return { id: acp.sessionId, cwd, title, updatedAt: new Date(lastTurnAt).toISOString() };
  });
}

const timeOf = ({ updatedAt = "" }: AgentSession): number => Date.parse(updatedAt) || 0;

export const sessions = defineAction({
  name: "sessions",
  description: "List the coding agent's sessions that /acp spawn can resume",
  does: "agent.view",
  usedIn: "channel",
  isReadOnly: true,
  options: { agent: harness },
  async run(context, { agent }) {
    const { sessions } = context.bot;
    const caller = await sessionHere(context);
    const request = { harness: agent ?? caller.acp?.harness, caller };
    const worker = caller.acp ? caller.worker : await sessions.workerWith(request.harness);
    const [outside, confined, isAllowed] = await Promise.all([
      sessions.workerOf({ worker }, CODING_AGENTS).listAgentSessions(request),
      confinedSessions(context, caller, request.harness),
      mayResume(context),
    ]);
    const found = [...outside, ...confined].sort((a, b) => timeOf(b) - timeOf(a));
    const lines = found
      .filter(({ id }, index) => isAllowed(id) && found.findIndex((other) => other.id === id) === index)
      .map((session) => {
        const { id, title } = session;
        const time = timeOf(session);
        return [quote(id), title && plain(title, 60), time && timestamp(time)].filter(Boolean).join(" · ");
      });
    if (lines.length === 0) return "The agent has no session in this folder that you may resume.";
    return paged(context, lines, 12, { below: ["-# Continue one with `/acp spawn resume:`"] });
  },
});
