import { Refusal } from "../../src/base/errors.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import type { AgentState } from "../../src/domain/coding-agent.ts";
import type { Session } from "../../src/domain/session.ts";
import { resolveTarget, sessionHere } from "../../src/sessions/reach.ts";
import { CODING_AGENTS } from "../../src/transport/contracts/coding-agents.ts";

export async function acpTarget(context: Context, typed?: string): Promise<Session> {
  if (!typed && !context.bot.bindings.at(context.place.channelId)) {
    const here = await sessionHere(context);
    if ((await context.bot.sessions.inEffect(here)).acp) return context.bot.sessions.assignWorker(here);
    throw new Refusal("No coding agent is bound here. Use this in its thread, or start one with `/acp spawn`.");
  }
  const session = await resolveTarget(context, typed);
  if (session.acp) return session;
  throw new Refusal("That is a sub-agent, not a coding agent. Use `/session`, `/stop` or `/unfocus` for it.");
}

/** With `start`, an agent whose process has ended is brought back to be asked. */
export function inspect({ bot }: Context, session: Session, start: boolean): Promise<AgentState> {
  return bot.sessions.workerOf(session, CODING_AGENTS).inspectAgent({ key: session.key, start });
}
