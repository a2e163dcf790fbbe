import { type Cancel, SECOND } from "../../base/clock.ts";
import { Reconciler } from "../../base/reconciler.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import type { WaitingMail } from "../../domain/mail.ts";
import { FRONT_SESSIONS } from "../../transport/contracts/front-sessions.ts";
import { unlessUnreachable } from "../../transport/workers.ts";
import type { CreateHostFeature } from "../lifecycle/feature.ts";
import { unsettledBatch } from "./batch.ts";
import { reviseMail } from "./revisions.ts";

/** How long a start holds messages back for Discord. Turns must go on while that is down. */
const PATIENCE_MS = 10 * SECOND;

const isWritten = ({ kind, messageId }: WaitingMail): boolean => kind === "message" && messageId !== undefined;

/** Discord replays no edit or deletion, so after a gap the messages that still wait are read again. */
export const missedRevisions: CreateHostFeature = (host) => {
  const { bus, clock, inbox, sessions, transcripts, workload } = host;
  const front = FRONT_SESSIONS.at(bus, DISCORD_ADDRESS);
  /** The sessions whose messages have not been read since the start. */
  const unread = new Set<string>();
  const reconciler = new Reconciler(host, "reading waiting messages again", readAgain);
  let cancelPatience: Cancel | undefined;

  const keysWithMessages = (): string[] => inbox.sessionKeys().filter((key) => inbox.of(key).some(isWritten));

  async function begunMailOf(key: string): Promise<WaitingMail[]> {
    const session = await sessions.find(key);
    return (session && unsettledBatch(await transcripts.of(session), inbox.of(key))?.mails) ?? [];
  }

  async function readAgain(key: string): Promise<undefined> {
    const begun = await begunMailOf(key);
    const waiting = inbox.of(key).filter((mail) => isWritten(mail) && !begun.includes(mail));
    const textBefore = new Map(waiting.map(({ id, text }) => [id, text]));
    const messages = waiting.flatMap(({ place, messageId }) => (place && messageId ? { place, messageId } : []));
    const revised = messages.length > 0 ? await unlessUnreachable(front.findRevisions({ messages })) : [];
    if (!revised) return;
    for (const { text, revises } of revised) {
      // An edit that came meanwhile is newer.
      const isAsRead = inbox.of(key).find(({ id }) => id === revises.mailId)?.text === textBefore.get(revises.mailId);
      if (isAsRead || revises.isDeleted) await reviseMail(host, host, { sessionKey: key, text }, revises);
    }
    if (unread.delete(key)) workload.wake();
  }

  function readAll(): void {
    for (const key of keysWithMessages()) reconciler.soon(key);
  }

  return {
    async start() {
      for (const key of keysWithMessages()) unread.add(key);
      cancelPatience = clock.after(PATIENCE_MS, () => {
        if (unread.size === 0) return;
        unread.clear();
        workload.wake();
      });
      bus.subscribe("reconnected", readAll);
      readAll();
      reconciler.start();
    },

    async stop() {
      cancelPatience?.();
      await reconciler.stop();
    },

    // The agent has been given the messages of a turn that had begun.
    admitTurn: async ({ key }) => !unread.has(key) || (await begunMailOf(key)).length > 0,
  };
};
