import type { Place } from "../domain/place.ts";
import type { Session } from "../domain/session.ts";
import type { Bot } from "./bot.ts";

/** The sessions whose work still shows in a thread or DM, or is about to. A turn stays where it began, bound or not. */
export async function sessionsStillShown({ fleet, store, bindings }: Bot, place: Place): Promise<Session[]> {
  if (place.guildId && !place.parentId) return [];
  const isHere = (other?: Place): boolean => other?.channelId === place.channelId;
  const [activity, mails, runs, posts] = await Promise.all([
    fleet.activity(),
    store.mail.all(),
    store.runs.all(),
    store.outbox.all(),
  ]);
  const speaking = [...activity.values()].filter(({ speaksIn }) => isHere(speaksIn)).map(({ key }) => key);
  const due = [
    ...mails.flatMap(([, mail]) => (isHere(mail.place) ? mail.sessionKey : [])),
    ...runs.flatMap(([, { requester }]) =>
      requester.kind === "session" && isHere(requester.place) ? requester.key : [],
    ),
    ...posts.flatMap(([, post]) => (post.from && isHere(post.place) ? post.from.sessionKey : [])),
  ];
  // One that has another thread by now may be at other work there.
  return fleet.records.findAll([...speaking, ...due.filter((key) => !bindings.of(key) || !activity.has(key))]);
}
