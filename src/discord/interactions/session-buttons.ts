import { Refusal } from "../../base/errors.ts";
import type { Session } from "../../domain/session.ts";
import { resetSession } from "../../sessions/close.ts";
import { bindHere } from "../../sessions/focus.ts";
import { continueSession } from "../../sessions/send.ts";
import { isTurnShownRunning, stopSession } from "../../sessions/stop.ts";
import { Router } from "../inbound/router.ts";
import type { Context } from "./command.ts";
import { type Component, type ComponentInteraction, type Components, defineComponent } from "./component.ts";

function refuseIfAnsweredSince(session: Session, { message }: ComponentInteraction, advice: string): void {
  if (session.lastStatus === "success" && (session.lastTurnAt ?? 0) > (message?.createdTimestamp ?? 0)) {
    throw new Refusal(`This button has lapsed: the session has answered since. ${advice}`);
  }
}

export async function sessionById({ bot }: Context, id = ""): Promise<Session> {
  const session = await bot.store.sessions.findById(id);
  if (!session) throw new Refusal("This button has lapsed: its session no longer exists.");
  return session;
}

/** A button whose custom id has a session's id after the prefix. */
export function sessionButton(button: Omit<Component<Session>, "subject">): Component {
  return defineComponent<Session>({ ...button, subject: (context, [id]) => sessionById(context, id) });
}

export const SESSION_BUTTONS: Components = {
  stop: sessionButton({
    does: "session.stop",
    async run(context, _, [, turnId], session) {
      if (!(await isTurnShownRunning(context.bot, session, turnId)))
        throw new Refusal("This button has lapsed: that turn is over.");
      await stopSession(context, session);
      return {};
    },
  }),

  resume: sessionButton({
    does: "session.resume",
    async run(context, _interaction, _details, session) {
      const { bot, member, place } = context;
      const elsewhere = bot.bindings.of(session.key)?.place.channelId;
      if (elsewhere) throw new Refusal(`This button has lapsed: the session is bound to <#${elsewhere}>.`);
      if (bot.bindings.at(place.channelId)) throw new Refusal("This button has lapsed: another session is bound here.");
      await bindHere(context, session);
      await new Router(bot).deliverHeld(place);
      return { note: `Resumed by <@${member.id}> · ${bot.threads.timersAt(place)}` };
    },
  }),

  continue: sessionButton({
    does: "session.continue",
    async run(context, interaction, _, session) {
      refuseIfAnsweredSince(session, interaction, "Write what it should do next.");
      await continueSession(context, session, `continue/${interaction.message?.id}`);
      return { note: `Continued by <@${context.member.id}>` };
    },
  }),

  "start-afresh": sessionButton({
    does: "session.reset",
    async run(context, interaction, _, session) {
      refuseIfAnsweredSince(session, interaction, "`/session reset` starts afresh.");
      await resetSession(context, session);
      return { note: `Started afresh by <@${context.member.id}>. Send your message again.` };
    },
  }),
};
