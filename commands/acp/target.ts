import { Refusal } from "../../src/base/errors.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import { resolveTarget, sessionHere } from "../../src/discord/reach.ts";
import type { AgentState } from "../../src/domain/coding-agent.ts";
import type { Session } from "../../src/domain/session.ts";

export async function acpTarget(context: Context, typed?: string): Promise<Session> {
  if (!typed && !context.bot.bindings.at(context.place.channelId)) {
    const here = await sessionHere(context);
    if ((await context.bot.fleet.inEffect(here)).acp) return context.bot.fleet.settle(here);
    throw new Refusal("No coding agent is bound here. Use this in its thread, or start one with `/acp spawn`.");
  }
  const session = await resolveTarget(context, typed);
  if (session.acp) return session;
  throw new Refusal("That is a sub-agent, not a coding agent. Use `/session`, `/stop` or `/unfocus` for it.");
}

/** With `start`, an agent whose process has ended is brought back to be asked. */
export function inspect({ bot }: Context, session: Session, start: boolean): Promise<AgentState> {
  return bot.fleet.workerOf(session).inspectAgent({ key: session.key, start });
}
