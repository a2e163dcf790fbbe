import { Refusal } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { quote } from "../base/text.ts";
import type { Place } from "../domain/place.ts";
import { nameOf } from "../domain/session.ts";
import { waitForThread } from "../host/spawn/thread-wait.ts";
import type { ThreadRequest, ThreadWait } from "../transport/contracts.ts";
import type { Bot } from "./bot.ts";

/** Gives a session a new thread: now, or in the background once Discord's limit on new threads allows. */
export async function moveToNewThread(bot: Bot, request: ThreadRequest, cause: string): Promise<Place | ThreadWait> {
  const { bindings, fleet, inbound, log, poster, stopping, threads } = bot;
  const { session, at } = request;
  const before = bindings.of(session.key)?.place.channelId;
  const opened = await threads.open(request, true);
  if (!("opensAt" in opened)) return opened;

  const tryAgain = async (): Promise<number | undefined> => {
    const current = bindings.of(session.key)?.place.channelId;
    // Another `/focus` has given it a thread meanwhile.
    if (current && current !== before) return undefined;
    try {
      const latest = await fleet.records.get(session.key);
      if (latest.archivedAt !== session.archivedAt) throw new Refusal("It was archived meanwhile. Use `/focus` again.");
      const outcome = await threads.open({ ...request, session: latest }, true);
      return "opensAt" in outcome ? outcome.opensAt : undefined;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const text = `${quote(nameOf(session))} got no new thread. ${error.message}`;
      await poster.post(`move/${cause}`, at, { kind: "notice", text });
      return undefined;
    }
  };
  const inTurn = (): Promise<number | undefined> => inbound.run(`move/${session.key}`, tryAgain);
  inBackground(log, "opening a thread", waitForThread(bot, stopping, { ...request, ...opened }, inTurn));
  return opened;
}
