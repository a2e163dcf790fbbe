import { Refusal } from "../base/errors.ts";
import type { Mail } from "../domain/mail.ts";
import type { Place } from "../domain/place.ts";
import { homeOf, type Session } from "../domain/session.ts";
import type { Asker } from "./parts.ts";

/** As if the person had written it in the session's thread. With none, the answer comes here. Returns where it goes. */
export async function sendMessage(
  asker: Asker,
  session: Session,
  message: Pick<Mail, "text" | "files" | "steer" | "verbatim">,
): Promise<Place> {
  const { bot, place: here, cause } = asker;
  if (!message.text) throw new Refusal("The message is empty. Say what the session is to hear.");
  const place = bot.bindings.of(session.key)?.place ?? here;
  const home = homeOf(session);
  if (place === here && home.isPrivate && !here.isPrivate) {
    throw new Refusal(
      `That session is private, and would answer here for all to see. Do this in <#${home.channelId}>.`,
    );
  }
  await bot.sessions.send(session, { ...mailFrom(asker, session, `command/${cause}`), ...message, place });
  await bot.absences.noteMail(session.worker, place);
  return place;
}

/** Tells an interrupted session to go on. The same `mailId` tells it once. */
export function continueSession(asker: Asker, session: Session, mailId: string): Promise<void> {
  const text = "You were interrupted. Continue where you left off.";
  return asker.bot.sessions.send(session, { ...mailFrom(asker, session, mailId), text });
}

function mailFrom({ bot, member, place }: Asker, session: Session, id: string) {
  const author = { id: member.id, name: member.name };
  return {
    kind: "message" as const,
    id,
    sessionKey: session.key,
    at: bot.clock.now(),
    author,
    place,
    payer: member.id,
  };
}
