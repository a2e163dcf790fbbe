import { type APIMessage, RESTJSONErrorCodes, Routes } from "discord.js";
import { MINUTE } from "../../base/clock.ts";
import { codeOf } from "../../base/errors.ts";
import type { Mail, RevisedMessage, WaitingMail } from "../../domain/mail.ts";
import type { Place } from "../../domain/place.ts";
import { taskMailIdOf } from "../../host/runs/task-mail.ts";
import type { Bot } from "../bot.ts";
import { forAtMost, unlessRefused } from "../failures.ts";
import { PAGE } from "../history.ts";
import { type Incoming, mailIdOf, ownIdsIn, taskWordsOf, textOfMessage, uploadsFor } from "./reading.ts";

const MOST_REMEMBERED = 1000;

type Sent = Pick<WaitingMail, "sessionKey" | "worker" | "payer" | "at">;

function editOf(bot: Bot, message: Incoming): RevisedMessage {
  const keptFiles = uploadsFor(message).map(({ id }) => id);
  const ownIds = ownIdsIn(bot, message);
  const asTask = { task: taskWordsOf(message, ownIds), ownWords: message.content };
  const text = textOfMessage(message, ownIds) || (keptFiles.length > 0 ? "" : "(no text)");
  return { text, revises: { mailId: mailIdOf(message), keptFiles, asTask } };
}

function deletionOf(id: string): RevisedMessage {
  return { text: "", revises: { mailId: mailIdOf({ id }), keptFiles: [], isDeleted: true } };
}

/** A message that Bobbin may not read counts as unchanged. */
export async function findRevisions(
  bot: Bot,
  messages: { place: Place; messageId: string }[],
): Promise<RevisedMessage[]> {
  const { rest } = bot.client;
  const attempt = <T>(request: () => Promise<unknown>): Promise<T | undefined> =>
    unlessRefused(bot, request, forAtMost(MINUTE)) as Promise<T | undefined>;
  const read = new Map<string, APIMessage>();
  const unreadable = new Set<string>();
  const revised: RevisedMessage[] = [];
  for (const { place, messageId } of messages) {
    const { channelId, guildId } = place;
    if (unreadable.has(channelId)) continue;
    if (!read.has(messageId)) {
      const query = new URLSearchParams({ after: String(BigInt(messageId) - 1n), limit: String(PAGE) });
      const page = await attempt<APIMessage[]>(() => rest.get(Routes.channelMessages(channelId), { query }));
      for (const message of page ?? []) read.set(message.id, message);
    }
    // Without Read Message History a page is empty too, so only this tells of a deletion.
    const lookUp = (): Promise<unknown> =>
      rest.get(Routes.channelMessage(channelId, messageId)).catch((error: unknown) => {
        if (codeOf(error) === RESTJSONErrorCodes.UnknownMessage) return "deleted";
        throw error;
      });
    const message = read.get(messageId) ?? (await attempt<APIMessage | "deleted">(lookUp));
    if (!message) unreadable.add(channelId);
    else if (message === "deleted") revised.push(deletionOf(messageId));
    else if (message.edited_timestamp) revised.push(editOf(bot, { ...message, guild_id: guildId }));
  }
  return revised;
}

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

  edit(message: Incoming): Promise<void> {
    return this.#send(editOf(this.#bot, message), `edited/${message.edited_timestamp}`);
  }

  delete(messageId: string): Promise<void> {
    return this.#send(deletionOf(messageId), "deleted");
  }

  async #send({ text, revises }: RevisedMessage, cause: string): Promise<void> {
    const { sessions } = this.#bot;
    const { mailId } = revises;
    const sent = await this.#findWaiting(mailId);
    if (!sent) return;
    const { sessionKey, payer, at } = sent;
    await sessions.send(sent, { id: `${mailId}/${cause}`, sessionKey, kind: "message", text, at, payer, revises });
  }

  /** A mention is handled once its task is stored. */
  async #findWaiting(mailId: string): Promise<Sent | undefined> {
    const { mail } = this.#bot.store;
    if (!(await mail.isHandled(mailId))) return this.#sent.get(mailId) ?? mail.findWaiting(mailId);
    const task = await mail.findWaiting(taskMailIdOf(mailId));
    return task?.mention && task;
  }
}
