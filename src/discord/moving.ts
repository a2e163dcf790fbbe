import { Refusal } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { quote } from "../base/text.ts";
import type { Move } from "../domain/move.ts";
import type { Place } from "../domain/place.ts";
import { nameOf } from "../domain/session.ts";
import { waitForThread } from "../host/spawn/thread-wait.ts";
import type { ThreadRequest, ThreadWait } from "../transport/contracts.ts";
import type { Bot } from "./bot.ts";

/** Gives a session a new thread: now, or in the background once Discord's limit on new threads allows. */
export async function moveToNewThread(bot: Bot, request: ThreadRequest, cause: string): Promise<Place | ThreadWait> {
  const { session, at, memberId } = request;
  const fromThread = bot.bindings.of(session.key)?.place.channelId;
  const opened = await bot.threads.open(request, true);
  if (!("opensAt" in opened)) return opened;

  const { key: sessionKey, archivedAt } = session;
  const move = { id: cause, sessionKey, at, memberId, opensAt: opened.opensAt, fromThread, archivedAt };
  await bot.store.moves.set(move.id, move);
  inBackground(bot.log, "opening a thread", finish(bot, move, false));
  return opened;
}

/** Takes up the moves that the last process left. */
export async function resumeMoves(bot: Bot): Promise<void> {
  for (const [, move] of await bot.store.moves.all())
    inBackground(bot.log, "opening a thread", finish(bot, move, true));
}

async function finish(bot: Bot, move: Move, isRetry: boolean): Promise<void> {
  const { fleet, inbound, poster, stopping, store } = bot;
  const session = await fleet.records.find(move.sessionKey);
  if (session) {
    const inTurn = (): Promise<number | undefined> =>
      inbound.run(`move/${session.key}`, () => tryToOpen(bot, move, isRetry));
    try {
      await waitForThread(bot, stopping, { ...move, session }, inTurn);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const text = `${quote(nameOf(session))} got no new thread. ${error.message}`;
      await poster.post(`move/${move.id}`, move.at, { kind: "notice", text });
    }
  }
  await store.moves.delete(move.id);
}

/** Gives the time of the next try, or nothing once it is done. */
async function tryToOpen({ bindings, fleet, threads }: Bot, move: Move, isRetry: boolean): Promise<number | undefined> {
  const { sessionKey, at, memberId } = move;
  const current = bindings.of(sessionKey)?.place.channelId;
  // Another `/focus` has given it a thread meanwhile.
  if (current && current !== move.fromThread) return undefined;
  const session = await fleet.records.get(sessionKey);
  if (session.archivedAt !== move.archivedAt) throw new Refusal("It was archived meanwhile. Use `/focus` again.");
  const outcome = await threads.open({ session, at, memberId, isRetry }, true);
  return "opensAt" in outcome ? outcome.opensAt : undefined;
}
