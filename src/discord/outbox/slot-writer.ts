import { type APIMessage, RESTJSONErrorCodes as Code, MessageFlags, type RequestData, Routes } from "discord.js";
import { codeOf } from "../../errors.ts";
import { idFrom } from "../../ids.ts";
import { Lanes } from "../../lanes.ts";
import { REPLAY_WINDOW, type Slot } from "../../store/store.ts";
import { MINUTE } from "../../time/clock.ts";
import { type Connection, snowflakeAt } from "../connection.ts";
import { kindOf } from "../failures.ts";
import { messagesAfter } from "../history.ts";
import type { Outgoing, Part } from "../view/message.ts";

const CLOCK_SKEW = MINUTE;
const HISTORY_SEARCHED = 1000;

function digestOf({ content, components, files = [] }: Outgoing): string {
  return idFrom(content, JSON.stringify(components ?? []), ...files.map(({ name, data }) => `${name}/${data.length}`));
}

/** Edits revert to Discord's default mentions unless these are sent again. */
function requestOf({ content, components = [], files = [], ping }: Outgoing, more: object = {}): RequestData {
  const attachments = files.map(({ name }, id) => ({ id, filename: name }));
  const body = {
    content,
    components,
    attachments,
    allowed_mentions: { parse: [], ...ping },
    flags: MessageFlags.SuppressEmbeds,
  };
  return { body: { ...body, ...more }, files };
}

/**
 * Makes a slot's Discord messages show what they should, by sending, editing and deleting. Drafts and final posts both
 * come through here, so an answer lands in the messages that it streamed in, and a second try changes nothing.
 */
export class SlotWriter {
  readonly #channels = new Lanes();
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /**
   * Gives how many requests that took.
   * @param doubtSince A message may have been sent since then, with no record of it.
   */
  write(channelId: string, part: Part, doubtSince?: number): Promise<number> {
    return this.#channels.run(channelId, () => this.#write(channelId, part, doubtSince));
  }

  async #write(channelId: string, { slot: name, messages, onlyIfShown }: Part, doubtSince?: number): Promise<number> {
    const { store } = this.#connection;
    const key = idFrom(channelId, name);
    const slot: Slot = (await store.slots.get(key)) ?? { generation: 0, messages: [] };
    if (onlyIfShown && slot.messages.length === 0 && doubtSince === undefined) return 0;
    let requests = 0;
    const record = (): Promise<void> => {
      requests++;
      return store.slots.set(key, slot, REPLAY_WINDOW);
    };

    for (const [page, message] of messages.entries()) {
      const digest = digestOf(message);
      const nonce = (): string => idFrom(key, page, slot.generation);
      let shown = slot.messages[page];
      if (shown?.digest === digest) continue;
      if (!shown && doubtSince !== undefined) shown = await this.#findSent(channelId, message, nonce(), doubtSince);
      let id = shown?.id;
      if (id && shown?.digest !== digest && !(await this.#edit(channelId, id, message))) {
        id = undefined;
        slot.generation++;
      }
      if (!id && onlyIfShown) break;
      slot.messages[page] = { id: id ?? (await this.#send(channelId, message, nonce())), digest };
      await record();
    }
    for (const { id } of slot.messages.slice(messages.length).reverse()) {
      await this.#unlessDeleted(this.#connection.client.rest.delete(Routes.channelMessage(channelId, id)));
      slot.messages.pop();
      slot.generation++;
      await record();
    }
    return requests;
  }

  async #send(channelId: string, message: Outgoing, nonce: string): Promise<string> {
    const { client, store } = this.#connection;
    const request = requestOf(message, { nonce, enforce_nonce: true });
    const sent = (await client.rest.post(Routes.channelMessages(channelId), request)) as APIMessage;
    await store.lastSent.set(channelId, { messageId: sent.id, nonce }, REPLAY_WINDOW);
    // A known nonce gives back the earlier message, which may be a draft.
    if (sent.content.trim() !== message.content.trim()) await this.#edit(channelId, sent.id, message);
    return sent.id;
  }

  /** Gives false if somebody has deleted the message. */
  async #edit(channelId: string, id: string, message: Outgoing): Promise<boolean> {
    const { rest } = this.#connection.client;
    const edit = (): Promise<boolean> =>
      this.#unlessDeleted(rest.patch(Routes.channelMessage(channelId, id), requestOf(message)));
    try {
      return await edit();
    } catch (error) {
      if (codeOf(error) !== Code.InvalidActionOnArchivedThread) throw error;
      await rest.patch(Routes.channel(channelId), { body: { archived: false } });
      return edit();
    }
  }

  async #unlessDeleted(request: Promise<unknown>): Promise<boolean> {
    try {
      await request;
      return true;
    } catch (error) {
      if (codeOf(error) === Code.UnknownMessage) return false;
      throw error;
    }
  }

  /** A nonce covers only a few minutes, and history does not show it: the message is known by its text. */
  async #findSent(
    channelId: string,
    message: Outgoing,
    nonce: string,
    since: number,
  ): Promise<Slot["messages"][number] | undefined> {
    const { store, client, application } = this.#connection;
    const last = await store.lastSent.get(channelId);
    if (last?.nonce === nonce) return { id: last.messageId, digest: "" };
    const earliest = snowflakeAt(since - CLOCK_SKEW);
    const after = last && BigInt(last.messageId) > BigInt(earliest) ? last.messageId : earliest;
    const unlessHidden = (request: () => Promise<unknown>): Promise<unknown> =>
      request().catch((error: unknown) => (kindOf(error) === "forbidden" ? [] : Promise.reject(error)));
    let searched = 0;
    for await (const found of messagesAfter(client.rest, channelId, after, unlessHidden)) {
      const isOurs = found.author.id === (client.user?.id ?? application.botId) && !found.interaction_metadata;
      if (
        isOurs &&
        found.content.trim() === message.content.trim() &&
        found.attachments.length === (message.files?.length ?? 0)
      ) {
        await store.lastSent.set(channelId, { messageId: found.id, nonce }, REPLAY_WINDOW);
        return { id: found.id, digest: digestOf(message) };
      }
      if (++searched >= HISTORY_SEARCHED) break;
    }
    return undefined;
  }
}
