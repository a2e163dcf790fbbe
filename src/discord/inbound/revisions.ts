import type { Mail, Revision, WaitingMail } from "../../domain/mail.ts";
import type { Bot } from "../bot.ts";
import { type Incoming, mailIdOf, textOfMessage, uploadsFor } from "./reading.ts";

const MOST_REMEMBERED = 1000;

type Sent = Pick<WaitingMail, "sessionKey" | "worker" | "payer" | "at">;

/** Sends a message's edit or deletion after its mail. The mailbox keeps their order. */
export class Revisions {
  readonly #bot: Bot;
  /** The latest mail, which the store does not show until its worker has taken it. */
  readonly #sent = new Map<string, Sent>();

  constructor(bot: Bot) {
    this.#bot = bot;
  }

  noteSent({ id, sessionKey, payer, at }: Mail, worker: string): void {
    this.#sent.set(id, { sessionKey, worker, payer, at });
    const [oldest = ""] = this.#sent.keys();
    if (this.#sent.size > MOST_REMEMBERED) this.#sent.delete(oldest);
  }

  edit(message: Incoming, ownIds: string[]): Promise<void> {
    const keptFiles = uploadsFor(message).map(({ id }) => id);
    const text = textOfMessage(message, ownIds) || (keptFiles.length > 0 ? "" : "(no text)");
    return this.#send({ mailId: mailIdOf(message), keptFiles }, `edited/${message.edited_timestamp}`, text);
  }

  delete(messageId: string): Promise<void> {
    return this.#send({ mailId: mailIdOf({ id: messageId }), keptFiles: [], isDeleted: true }, "deleted", "");
  }

  async #send(revises: Revision, cause: string, text: string): Promise<void> {
    const { store, sessions } = this.#bot;
    const { mailId } = revises;
    const sent = this.#sent.get(mailId) ?? (await store.mail.findWaiting(mailId));
    if (!sent || (await store.mail.isHandled(mailId))) return;
    const { sessionKey, payer, at } = sent;
    await sessions.send(sent, { id: `${mailId}/${cause}`, sessionKey, kind: "message", text, at, payer, revises });
  }
}
