import { Refusal } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { quote } from "../base/text.ts";
import type { Move } from "../domain/move.ts";
import { isPrivatePlace, type Place } from "../domain/place.ts";
import { homeOf, nameOf, privatePlaceOf, type Session } from "../domain/session.ts";
import { waitForThread } from "../host/spawn/thread-wait.ts";
import { SESSION_CONTROL } from "../transport/contracts/session-control.ts";
import type { ThreadRequest, ThreadWait } from "../transport/contracts/threads.ts";
import type { Asker, FrontParts } from "./parts.ts";

export type Focused = "already-here" | "here" | { newThread: Place | ThreadWait };

/** Binds the asker's thread or DM to the session. In a channel, opens a thread for it. */
export async function focusSession(asker: Asker, session: Session): Promise<Focused> {
  const { bot, member, place, cause } = asker;
  if (session.depth === 0) throw new Refusal("A channel's own session takes no thread. Mention Bobbin to reach it.");
  const [here, there] = [bot.bindings.at(place.channelId), bot.bindings.of(session.key)];
  if (here && here === there) return "already-here";
  bot.bindings.requireEnabled();

  requireNoWiderAudience(session, place);
  if (place.guildId && !place.parentId)
    return { newThread: await moveToNewThread(bot, { session, at: place, memberId: member.id }, cause) };
  await bot.threads.requireCanPost(place);
  await bindHere(asker, session);
  return "here";
}

/** It waits for the messages that were sent before, which belong to whatever was bound then. */
export async function bindHere({ bot, member, place, askedAt }: Asker, session: Session): Promise<void> {
  requireNoWiderAudience(session, place);
  await bot.channelLocks.run(place.channelId, async () => {
    // First, so that nothing is said here to a session that is still public.
    if (await movesToPrivate(bot, session, place))
      await bot.sessions.workerOf(session, SESSION_CONTROL).moveToPrivate({ key: session.key, place, by: member.id });
    await bot.bindings.bind(session, place, member.id, askedAt);
  });
}

export function requireNoWiderAudience(session: Session, place: Place): void {
  if (!privatePlaceOf(session) || isPrivatePlace(place)) return;
  const home = `<#${homeOf(session).channelId}>`;
  throw new Refusal(
    `That session is private, and all here could read it. Do this in ${home} or another private thread.`,
  );
}

/** A private session that returns to its own thread stays within the reach that it had. */
async function movesToPrivate({ store }: FrontParts, session: Session, place: Place): Promise<boolean> {
  const home = privatePlaceOf(session);
  if (!isPrivatePlace(place) || home === place.channelId) return false;
  return !home || (await store.bindings.lastThreadOf(session.key)) !== place.channelId;
}

export async function unfocusHere({ bot, place }: Asker): Promise<{ session: Session; stoppedLateWork: boolean }> {
  const binding = bot.bindings.at(place.channelId);
  if (!binding) throw new Refusal("No session is bound here. Use `/unfocus` in a bound thread.");
  // It waits for the messages that were sent before, which still belong to the session.
  await bot.channelLocks.run(place.channelId, () => bot.bindings.unbind(place.channelId));
  const session = await bot.sessions.records.get(binding.sessionKey);
  return { session, stoppedLateWork: await bot.sessions.stopLateWork(session) };
}

/** Gives a session a new thread: now, or in the background once Discord's limit on new threads allows. */
async function moveToNewThread(bot: FrontParts, request: ThreadRequest, cause: string): Promise<Place | ThreadWait> {
  const { session, at, memberId } = request;
  const fromThread = bot.bindings.of(session.key)?.place.channelId;
  const opened = await bot.threads.open(request, true);
  if (!("opensAt" in opened)) return opened;

  const { key: sessionKey, archivedAt } = session;
  const move = { id: cause, sessionKey, at, memberId, opensAt: opened.opensAt, fromThread, archivedAt };
  await bot.store.moves.save(move);
  inBackground(bot.log, "opening a thread", finish(bot, move, false));
  return opened;
}

/** Resumes the moves that the last process left. */
export async function resumeMoves(bot: FrontParts): Promise<void> {
  for (const move of await bot.store.moves.list()) inBackground(bot.log, "opening a thread", finish(bot, move, true));
}

async function finish(bot: FrontParts, move: Move, isRetry: boolean): Promise<void> {
  const { sessions, channelLocks, poster, stopping, store } = bot;
  const session = await sessions.records.find(move.sessionKey);
  if (session) {
    const inTurn = (): Promise<number | undefined> =>
      channelLocks.run(`move/${session.key}`, () => tryToOpen(bot, move, isRetry));
    try {
      await waitForThread(bot, stopping, { ...move, session }, inTurn);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const text = `${quote(nameOf(session))} got no new thread. ${error.message}`;
      await poster.post(`move/${move.id}`, move.at, { kind: "notice", text });
    }
  }
  await store.moves.remove(move.id);
}

/** Returns the time of the next try, or nothing once it is done. */
async function tryToOpen(
  { bindings, sessions, threads }: FrontParts,
  move: Move,
  isRetry: boolean,
): Promise<number | undefined> {
  const { sessionKey, at, memberId } = move;
  const current = bindings.of(sessionKey)?.place.channelId;
  // Another `/focus` has given it a thread meanwhile.
  if (current && current !== move.fromThread) return undefined;
  const session = await sessions.records.get(sessionKey);
  if (session.archivedAt !== move.archivedAt) throw new Refusal("It was archived meanwhile. Use `/focus` again.");
  const outcome = await threads.open({ session, at, memberId, isRetry }, true);
  return "opensAt" in outcome ? outcome.opensAt : undefined;
}
