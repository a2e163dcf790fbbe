import { Refusal } from "../../base/errors.ts";
import type { Session } from "../../domain/session.ts";
import { resetSession } from "../../sessions/close.ts";
import { bindHere } from "../../sessions/focus.ts";
import { continueSession } from "../../sessions/send.ts";
import { isTurnShownRunning, stopSession } from "../../sessions/stop.ts";
import type { Context } from "./command.ts";
import type { ClickResult, Component, ComponentInteraction, Components } from "./component.ts";

type Handler = (
  context: Context,
  session: Session,
  interaction: ComponentInteraction,
  ...details: (string | undefined)[]
) => Promise<ClickResult>;

function refuseIfAnsweredSince(session: Session, { message }: ComponentInteraction, advice: string): void {
  if (session.lastStatus === "success" && (session.lastTurnAt ?? 0) > (message?.createdTimestamp ?? 0)) {
    throw new Refusal(`This button has lapsed: the session has answered since. ${advice}`);
  }
}

/** A button whose custom id has a session's id after the prefix. */
export function sessionButton(handler: Handler): Component {
  return {
    async run(context, interaction, [id = "", ...details]) {
      const session = await context.bot.store.sessions.findById(id);
      if (!session) throw new Refusal("This button has lapsed: its session no longer exists.");
      return handler(context, session, interaction, ...details);
    },
  };
}

export const SESSION_BUTTONS: Components = {
  stop: sessionButton(async (context, session, _, turnId) => {
    if (!(await isTurnShownRunning(context.bot, session, turnId)))
      throw new Refusal("This button has lapsed: that turn is over.");
    await stopSession(context, session);
    return {};
  }),

  resume: sessionButton(async (context, session) => {
    const { bot, member, place } = context;
    const elsewhere = bot.bindings.of(session.key)?.place.channelId;
    if (elsewhere) throw new Refusal(`This button has lapsed: the session is bound to <#${elsewhere}>.`);
    if (bot.bindings.at(place.channelId)) throw new Refusal("This button has lapsed: another session is bound here.");
    await bindHere(context, session);
    return { note: `Resumed by <@${member.id}> · ${bot.threads.timersAt(place)}` };
  }),

  continue: sessionButton(async (context, session, interaction) => {
    refuseIfAnsweredSince(session, interaction, "Write what it should do next.");
    await continueSession(context, session, `continue/${interaction.message?.id}`);
    return { note: `Continued by <@${context.member.id}>` };
  }),

  "start-afresh": sessionButton(async (context, session, interaction) => {
    refuseIfAnsweredSince(session, interaction, "`/session reset` starts afresh.");
    await resetSession(context, session);
    return { note: `Started afresh by <@${context.member.id}>. Send your message again.` };
  }),
};
