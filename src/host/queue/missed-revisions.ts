import { type Cancel, SECOND } from "../../base/clock.ts";
import { Reconciler } from "../../base/reconciler.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import { type RevisedMessage, type WaitingMail, writtenMessageOf } from "../../domain/mail.ts";
import { FRONT_SESSIONS } from "../../transport/contracts/front-sessions.ts";
import { unlessUnreachable } from "../../transport/workers.ts";
import type { HostContext, HostFeature } from "../lifecycle/feature.ts";
import { unsettledBatch } from "./batch.ts";
import { mailOfMessage } from "./revisions.ts";

/** How long a start holds messages back for Discord. Turns must go on while that is down. */
const PATIENCE_MS = 10 * SECOND;

/** Discord replays no edit or deletion, so after a gap the messages that still wait are read again. */
export function missedRevisions(
  host: HostContext,
  revise: (key: string, message: RevisedMessage) => Promise<void>,
): HostFeature {
  const { bus, clock, inbox, sessions, transcripts, workload } = host;
  const front = FRONT_SESSIONS.at(bus, DISCORD_ADDRESS);
  /** The sessions whose messages have not been read since a gap. */
  const unread = new Set<string>();
  const reconciler = new Reconciler(host, "reading waiting messages again", readAgain);
  let cancelPatience: Cancel | undefined;

  const keysWithMessages = (): string[] => inbox.sessionKeys().filter((key) => inbox.of(key).some(writtenMessageOf));

  async function begunMailOf(key: string): Promise<WaitingMail[]> {
    const session = await sessions.find(key);
    return (session && unsettledBatch(await transcripts.of(session), inbox.of(key))?.mails) ?? [];
  }

  async function readAgain(key: string): Promise<undefined> {
    const begun = await begunMailOf(key);
    const waiting = inbox.of(key).filter((mail) => !begun.includes(mail));
    const textBefore = new Map(waiting.map(({ id, text }) => [id, text]));
    const messages = waiting.flatMap((mail) => writtenMessageOf(mail) ?? []);
    const revised = messages.length > 0 ? await unlessUnreachable(front.findRevisions({ messages })) : [];
    if (!revised) return;
    for (const message of revised) {
      const mail = mailOfMessage(inbox.of(key), message.revises);
      // An edit that came meanwhile is newer.
      if (mail && (mail.text === textBefore.get(mail.id) || message.revises.isDeleted)) await revise(key, message);
    }
    if (unread.delete(key)) workload.wake();
  }

  function readAll(): void {
    for (const key of keysWithMessages()) reconciler.soon(key);
  }

  function holdUntilRead(keys: string[]): void {
    for (const key of keys) {
      unread.add(key);
      reconciler.soon(key);
    }
    cancelPatience?.();
    cancelPatience = clock.after(PATIENCE_MS, () => {
      if (unread.size === 0) return;
      unread.clear();
      workload.wake();
    });
  }

  return {
    async start() {
      holdUntilRead(keysWithMessages());
      inbox.on("mail", ({ sessionKey, mention }) => {
        if (mention?.isLate) holdUntilRead([sessionKey]);
      });
      bus.subscribe("reconnected", readAll);
      reconciler.start();
    },

    async stop() {
      cancelPatience?.();
      await reconciler.stop();
    },

    // The agent has been given the messages of a turn that had begun.
    admitTurn: async ({ key }) => !unread.has(key) || (await begunMailOf(key)).length > 0,
  };
}
