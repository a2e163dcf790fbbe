import { hash } from "node:crypto";
import {
  type APIMessage,
  RESTJSONErrorCodes as Code,
  Events,
  GatewayDispatchEvents,
  type GatewayDispatchPayload,
  MessageFlags,
  type RequestData,
  Routes,
} from "discord.js";
import { MINUTE } from "../../base/clock.ts";
import { codeOf } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { PostedMessages } from "../../store/store.ts";
import { type Connection, snowflakeAt, timeOf } from "../connection.ts";
import { kindOf } from "../failure-kinds.ts";
import { messagesAfter } from "../history.ts";
import type { Outgoing, OutgoingFile, Part } from "../view/message.ts";

/** The ids of different channels are not strictly in the order of their events. */
const ID_SKEW = MINUTE;
const HISTORY_SEARCHED = 1000;

type Shown = PostedMessages["messages"][number];

const digestOfFile = ({ name, data }: OutgoingFile): string => idFrom(name, hash("sha256", data));

function digestOf({ content, components, files = [] }: Outgoing): string {
  return idFrom(content, JSON.stringify(components ?? []), ...files.map(digestOfFile));
}

/** What to remember of the message that Discord gave back. It lists the attachments in the order of the request. */
function shownAs({ id, attachments }: APIMessage, message: Outgoing): Shown {
  const { files = [] } = message;
  const shown = { id, digest: digestOf(message) };
  if (files.length === 0 || files.length !== attachments.length) return shown;
  const known = files.map((file, index) => ({ id: attachments[index]?.id ?? "", digest: digestOfFile(file) }));
  return { ...shown, attachments: known };
}

/** The leading attachments that an edit can keep, and so need not upload again. */
function keptOf({ attachments = [] }: Shown, { files = [] }: Outgoing): { id: string }[] {
  const digests = files.map(digestOfFile);
  const firstChanged = attachments.findIndex(({ digest }, index) => digest !== digests[index]);
  return attachments.slice(0, firstChanged < 0 ? undefined : firstChanged).map(({ id }) => ({ id }));
}

/** A nonce covers only a few minutes, and history does not show it: there a message is recognised by its content. */
const looksOf = (content: string, files: unknown[] = []): string => idFrom(content.trim(), files.length);

const laterOf = (id: string, other?: string | null): string => (other && BigInt(other) > BigInt(id) ? other : id);

/** Edits revert to Discord's default mentions unless these are sent again. */
function requestOf(message: Outgoing, kept: { id: string }[], more: object = {}): RequestData {
  const { content, components = [], ping } = message;
  const files = message.files?.slice(kept.length) ?? [];
  const attachments = [...kept, ...files.map(({ name }, id) => ({ id, filename: name }))];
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
 * Makes a part's Discord messages show what they should, by sending, editing and deleting. Drafts and final posts both
 * come through here, so an answer lands in the messages that it streamed in, and a second try changes nothing.
 */
export class MessageWriter {
  readonly #channels = new KeyedMutex();
  readonly #connection: Connection;
  /** A time that Discord's clock has passed, from the latest message that it told of. */
  #passed?: number;

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.client.on(Events.Raw, ({ t: type, d: data }: GatewayDispatchPayload) => {
      if (type === GatewayDispatchEvents.MessageCreate) this.#passed = timeOf(data.id) - ID_SKEW;
    });
  }

  /** Returns how many requests that took. */
  write(channelId: string, part: Part): Promise<number> {
    return this.#channels.run(channelId, () => this.#write(channelId, part));
  }

  async #write(channelId: string, { key: name, messages, onlyIfShown, atFoot, renewal }: Part): Promise<number> {
    const { store } = this.#connection;
    const key = idFrom(channelId, name);
    const posted: PostedMessages = (await store.sent.findMessages(key)) ?? { generation: 0, messages: [] };
    let requests = 0;
    const record = (): Promise<void> => {
      requests++;
      return store.sent.saveMessages(key, posted);
    };
    if (posted.unconfirmed) {
      const { page, digest } = posted.unconfirmed;
      const id = await this.#findSent(channelId, posted.unconfirmed);
      if (id) posted.messages[page] = { id, digest };
      posted.unconfirmed = undefined;
      await record();
    }

    const deleteFrom = async (page: number): Promise<void> => {
      for (const { id } of posted.messages.slice(page).reverse()) {
        await this.#unlessDeleted(this.#connection.client.rest.delete(Routes.channelMessage(channelId, id)));
        posted.messages.pop();
        posted.generation++;
        await record();
      }
    };
    const last = posted.messages.at(-1);
    if (renewal) {
      if (posted.renewal !== renewal) await deleteFrom(0);
      posted.renewal = renewal;
    } else if (atFoot && last && BigInt(await this.#lastMessageIn(channelId)) > BigInt(last.id)) await deleteFrom(0);

    for (const [page, message] of messages.entries()) {
      const digest = digestOf(message);
      const shown = posted.messages[page];
      if (shown?.digest === digest) continue;
      let written = shown && (await this.#edit(channelId, shown.id, message, keptOf(shown, message)));
      if (shown && !written) posted.generation++;
      if (!written) {
        if (onlyIfShown) break;
        const looks = looksOf(message.content, message.files);
        const unconfirmed = { page, digest, looks, after: await this.#latestIdIn(channelId) };
        await store.sent.saveMessages(key, { ...posted, unconfirmed });
        written = await this.#send(channelId, message, idFrom(key, page, posted.generation));
      }
      posted.messages[page] = shownAs(written, message);
      await record();
    }
    await deleteFrom(messages.length);
    return requests;
  }

  async #send(channelId: string, message: Outgoing, nonce: string): Promise<APIMessage> {
    const { client, store } = this.#connection;
    const request = requestOf(message, [], { nonce, enforce_nonce: true });
    const sent = (await client.rest.post(Routes.channelMessages(channelId), request)) as APIMessage;
    await store.sent.saveLastMessage(channelId, sent.id);
    // A known nonce gives back the earlier message, which may be a draft.
    if (sent.content.trim() === message.content.trim()) return sent;
    return (await this.#edit(channelId, sent.id, message, [])) ?? sent;
  }

  /** Returns undefined if somebody has deleted the message. */
  async #edit(
    channelId: string,
    id: string,
    message: Outgoing,
    kept: { id: string }[],
  ): Promise<APIMessage | undefined> {
    const { rest } = this.#connection.client;
    const edit = (): Promise<APIMessage | undefined> =>
      this.#unlessDeleted(
        rest.patch(Routes.channelMessage(channelId, id), requestOf(message, kept)) as Promise<APIMessage>,
      );
    try {
      return await edit();
    } catch (error) {
      if (codeOf(error) !== Code.InvalidActionOnArchivedThread) throw error;
      await rest.patch(Routes.channel(channelId), { body: { archived: false } });
      return edit();
    }
  }

  async #unlessDeleted<T>(request: Promise<T>): Promise<T | undefined> {
    try {
      return await request;
    } catch (error) {
      if (codeOf(error) === Code.UnknownMessage) return undefined;
      throw error;
    }
  }

  async #lastMessageIn(channelId: string): Promise<string> {
    const { store, client } = this.#connection;
    const channel = client.channels.cache.get(channelId);
    const seen = channel?.isTextBased() ? channel.lastMessageId : undefined;
    return laterOf(laterOf(channelId, seen), await store.sent.lastMessageIn(channelId));
  }

  /** An id that the next message will follow, and that no earlier message of Bobbin's does. */
  async #latestIdIn(channelId: string): Promise<string> {
    return laterOf(
      await this.#lastMessageIn(channelId),
      this.#passed === undefined ? undefined : snowflakeAt(this.#passed),
    );
  }

  async #findSent(
    channelId: string,
    { looks, after }: Required<PostedMessages>["unconfirmed"],
  ): Promise<string | undefined> {
    const { store, client, application } = this.#connection;
    const unlessHidden = (request: () => Promise<unknown>): Promise<unknown> =>
      request().catch((error: unknown) => (kindOf(error) === "forbidden" ? [] : Promise.reject(error)));
    let searched = 0;
    for await (const found of messagesAfter(client.rest, channelId, after, unlessHidden)) {
      const isOurs = found.author.id === (client.user?.id ?? application.botId) && !found.interaction_metadata;
      if (isOurs && looksOf(found.content, found.attachments) === looks) {
        if (BigInt(found.id) > BigInt((await store.sent.lastMessageIn(channelId)) ?? 0)) {
          await store.sent.saveLastMessage(channelId, found.id);
        }
        return found.id;
      }
      if (++searched >= HISTORY_SEARCHED) break;
    }
    return undefined;
  }
}
