import type { Place } from "../domain/place.ts";
import type { Session } from "../domain/session.ts";
import { SESSION_CONTROL } from "../transport/contracts/session-control.ts";
import type { Asker, FrontParts } from "./parts.ts";
import { reachableSessions } from "./reach.ts";

export interface Stopped {
  session: Session;
  /** How many sessions had work: it and its descendants. */
  count: number;
}

/** Stops a session and its descendants. Returns how many of them had work. */
export async function stopSession({ bot, member }: Asker, session: Session): Promise<number> {
  return session.worker
    ? bot.sessions.workerOf(session, SESSION_CONTROL).stop({ key: session.key, by: member.name })
    : 0;
}

/** Stops the session here, and any other whose work still shows here. Returns those that had work. */
export async function stopWorkHere(asker: Asker, here: Session): Promise<Stopped[]> {
  const stop = async (session: Session): Promise<Stopped> => ({ session, count: await stopSession(asker, session) });
  const stopOthers = async (): Promise<Stopped[]> => {
    const shown = await sessionsStillShown(asker.bot, asker.place);
    return Promise.all(
      topmost([here, ...shown])
        .filter(({ key }) => key !== here.key)
        .map(stop),
    );
  };
  const [own, others] = await Promise.all([stop(here), stopOthers()]);
  return [own, ...others].filter(({ count }) => count > 0);
}

/** Returns how many sessions had work. */
export async function stopAllInReach(asker: Asker): Promise<number> {
  const [reachable, activity] = await Promise.all([reachableSessions(asker), asker.bot.sessions.activity()]);
  const busy = reachable.filter(({ key }) => activity.has(key));
  await Promise.all(topmost(busy).map((session) => stopSession(asker, session)));
  return busy.length;
}

/** A turn shows as running until its last post is out. */
export async function isTurnShownRunning(
  { sessions, store }: FrontParts,
  session: Session,
  turnId?: string,
): Promise<boolean> {
  const activity = await sessions.workerOf(session, SESSION_CONTROL).activity({});
  return activity.some((each) => each.turnId === turnId) || Boolean(await store.outbox.find(`${turnId}/end`));
}

/** Those with no ancestor in the list. Stopping them stops the rest. */
function topmost(list: Session[]): Session[] {
  const keys = new Set(list.map(({ key }) => key));
  return list.filter(({ lineage }) => !lineage.some((key) => keys.has(key)));
}

/** The sessions whose work still shows in a thread or DM, or is about to. A turn stays where it began, bound or not. */
async function sessionsStillShown({ sessions, store, bindings }: FrontParts, place: Place): Promise<Session[]> {
  if (place.guildId && !place.parentId) return [];
  const isHere = (other?: Place): boolean => other?.channelId === place.channelId;
  const [activity, mails, runs, posts] = await Promise.all([
    sessions.activity(),
    store.mail.listWaiting(),
    store.runs.listOpen(),
    store.outbox.list(),
  ]);
  const speaking = [...activity.values()].filter(({ speaksIn }) => isHere(speaksIn)).map(({ key }) => key);
  const due = [
    ...mails.flatMap((mail) => (isHere(mail.place) ? mail.sessionKey : [])),
    ...runs.flatMap(({ requester }) => (requester.kind === "session" && isHere(requester.place) ? requester.key : [])),
    ...posts.flatMap((post) => (post.from && isHere(post.place) ? post.from.sessionKey : [])),
  ];
  // One that has another thread by now may be at other work there.
  return sessions.records.findAll([...speaking, ...due.filter((key) => !bindings.of(key) || !activity.has(key))]);
}
