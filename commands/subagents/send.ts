import { Refusal } from "../../src/base/errors.ts";
import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { resolveTarget } from "../../src/discord/reach.ts";
import type { Mail } from "../../src/domain/mail.ts";
import type { Place } from "../../src/domain/place.ts";
import { homeOf, type Session } from "../../src/domain/session.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";

/** As if the person had written it in the session's thread. With none, the answer comes here. Gives where it goes. */
export async function sendMessage(
  { bot, member, place: here, cause }: Context,
  session: Session,
  message: Pick<Mail, "text" | "steer" | "verbatim">,
): Promise<Place> {
  if (!message.text) throw new Refusal("The message is empty. Say what the session is to hear.");
  const place = bot.bindings.of(session.key)?.place ?? here;
  const home = homeOf(session);
  if (place === here && home.isPrivate && !here.isPrivate) {
    throw new Refusal(
      `That session is private, and would answer here for all to see. Do this in <#${home.channelId}>.`,
    );
  }
  const author = { id: member.id, name: member.name };
  const mail = {
    id: `command/${cause}`,
    sessionKey: session.key,
    at: bot.clock.now(),
    author,
    place,
    payer: member.id,
  };
  await bot.fleet.send(session, { ...mail, ...message, kind: "message" });
  await bot.absences.noteMail(session.worker, place);
  return place;
}

function messaging(name: string, description: string, steer: boolean): Action {
  return defineAction({
    name,
    description,
    options: { message: { type: "string", description: "What to tell it", required: true }, target },
    async run(context, values) {
      const session = await resolveTarget(context, values.target);
      const joinsTurn = steer && (await context.bot.fleet.activity()).has(session.key);
      const { channelId } = await sendMessage(context, session, { text: values.message, steer });
      const caveat = session.acp ? " An agent that cannot be steered gets it after this turn, which `/stop` ends." : "";
      if (joinsTurn) return `${titleOf(session)} gets that at its next step.${caveat}`;
      return `Sent to ${titleOf(session)}. It answers ${channelId === context.place.channelId ? "here" : `in <#${channelId}>`}.`;
    },
  });
}

export const send = messaging("send", "Send a message to a session", false);
export const steer = messaging("steer", "Put a message into a session's running turn", true);
