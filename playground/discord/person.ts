import {
  type APIApplicationCommandOptionChoice,
  type APIMessage,
  type APIMessageComponentInteractionData,
  type APIUser,
  GatewayDispatchEvents,
  InteractionType,
  MessageFlags,
  MessageReferenceType,
  MessageType,
} from "discord-api-types/v10";
import { upload } from "./attachments.ts";
import { openDirectChannel } from "./channels.ts";
import { commandData, messageCommandData, type OptionValues } from "./command-input.ts";
import { buttonData, type ModalFields, modalData, selectData } from "./component-input.ts";
import { joinGuild } from "./guilds.ts";
import { requireMessage } from "./history.ts";
import type { Interactions, Reply } from "./interactions.ts";
import { applyMentions, MESSAGE_MENTIONS } from "./mentions.ts";
import { messagePayload } from "./message-payload.ts";
import { announceMessage, deleteMessage, postMessage, replyFields } from "./messages.ts";
import type { Channel, FileInput, StoredMessage } from "./model.ts";
import { requireCanSend, requireUnarchived, requireUnlocked } from "./permissions.ts";
import { lengthOf } from "./schemas/fields.ts";
import type { World } from "./world.ts";

export interface SayOptions {
  files?: FileInput[];
  /** The id of a message in the same channel. */
  replyTo?: string;
  forward?: { content: string; files?: FileInput[]; fields?: Partial<APIMessage> };
  /** Further parts of the message, such as a poll or another bot's components. */
  fields?: Partial<APIMessage>;
}

/** Somebody at a Discord client. They count as invited to every guild and private thread that they act in. */
export class Person {
  readonly id: string;
  readonly name: string;

  readonly #world: World;
  readonly #interactions: Interactions;
  readonly #user: APIUser;

  constructor(world: World, interactions: Interactions, user: APIUser) {
    this.id = user.id;
    this.name = user.username;
    this.#world = world;
    this.#interactions = interactions;
    this.#user = user;
  }

  /** The id of their DM channel with the bot. */
  dm(): string {
    return openDirectChannel(this.#world, this.#user).data.id;
  }

  say(channelId: string, content: string, { files = [], replyTo, forward, fields }: SayOptions = {}): StoredMessage {
    const channel = this.#enter(channelId);
    requireCanSend(channel, this.id);
    const isLongPaste = lengthOf(content) > 2000;
    return postMessage(this.#world, channel, {
      author: this.#user,
      content: isLongPaste ? "" : content,
      files: isLongPaste ? [...files, { name: "message.txt", data: content }] : files,
      mentions: MESSAGE_MENTIONS,
      fields: {
        ...fields,
        ...(replyTo && replyFields(channel, requireMessage(channel, replyTo))),
        ...(forward && this.#forwardFields(channel, forward)),
      },
    });
  }

  /** Changes the text of a message of their own. */
  edit({ id, channel_id }: APIMessage, content: string): void {
    const channel = this.#enter(channel_id);
    requireUnarchived(channel);
    const message = this.#ownMessage(channel, id);
    Object.assign(message, { content, edited_timestamp: new Date().toISOString() });
    message.versions.push(content);
    applyMentions(this.#world, channel, message, MESSAGE_MENTIONS);
    announceMessage(this.#world, channel, message, GatewayDispatchEvents.MessageUpdate);
  }

  delete({ id, channel_id }: APIMessage): void {
    const channel = this.#enter(channel_id);
    deleteMessage(this.#world, channel, this.#ownMessage(channel, id));
  }

  /** A voice message has no text, and one recording. */
  speak(channelId: string, data: FileInput["data"], seconds: number, replyTo?: string): StoredMessage {
    const files = [{ name: "voice-message.ogg", contentType: "audio/ogg", data, seconds }];
    return this.say(channelId, "", { files, replyTo, fields: { flags: MessageFlags.IsVoiceMessage } });
  }

  /** Resolves once there is something to see: a reply, or the first edit or follow-up after a deferral. */
  async command(channelId: string, line: string, values: OptionValues = {}): Promise<Reply> {
    const channel = this.#enter(channelId);
    requireUnarchived(channel);
    requireCanSend(channel, this.id);
    const data = commandData(this.#world, { userId: this.id, channel, line, values });
    return this.#interactions.start(this.#user, channel, { type: InteractionType.ApplicationCommand, data });
  }

  /** Picks an entry of the message's Apps menu. */
  async messageCommand({ id, channel_id }: APIMessage, name: string): Promise<Reply> {
    const channel = this.#enter(channel_id);
    requireUnarchived(channel);
    const message = messagePayload(this.#world, channel, requireMessage(channel, id));
    const data = messageCommandData(this.#world, { userId: this.id, channel }, name, message);
    return this.#interactions.start(this.#user, channel, { type: InteractionType.ApplicationCommand, data });
  }

  async autocomplete(
    channelId: string,
    line: string,
    focused: string,
    typed: string,
    otherValues: OptionValues = {},
  ): Promise<APIApplicationCommandOptionChoice[]> {
    const channel = this.#enter(channelId);
    requireUnarchived(channel);
    const values = { ...otherValues, [focused]: typed };
    const data = commandData(this.#world, { userId: this.id, channel, line, values, focused });
    const type = InteractionType.ApplicationCommandAutocomplete;
    const { choices = [] } = await this.#interactions.start(this.#user, channel, { type, data });
    return choices;
  }

  /** Looks for the button in the object it is given, so an earlier copy acts as a client that missed an edit. */
  async click(message: APIMessage, label: string): Promise<Reply> {
    return this.#use(message, buttonData(message, label));
  }

  /** As `click`, but an edit that the bot makes to the message meanwhile does not pass for its reply. */
  async clickForReply(message: APIMessage, label: string): Promise<Reply> {
    return this.#use(message, buttonData(message, label), true);
  }

  async select(message: APIMessage, values: string[], menuIndex = 0): Promise<Reply> {
    return this.#use(message, selectData(message, values, menuIndex));
  }

  async submitModal({ modal, channelId, source }: Reply, fields: ModalFields): Promise<Reply> {
    if (!modal) throw new Error("The reply is not a modal");
    const action = { type: InteractionType.ModalSubmit as const, data: modalData(modal, fields) };
    return this.#interactions.start(this.#user, this.#enter(channelId), action, source);
  }

  #use({ id, channel_id }: APIMessage, data: APIMessageComponentInteractionData, awaitsReply = false): Promise<Reply> {
    const channel = this.#enter(channel_id);
    requireUnlocked(channel, this.id);
    const source = this.#world.ephemeralMessages.get(id) ?? requireMessage(channel, id);
    return this.#interactions.start(
      this.#user,
      channel,
      { type: InteractionType.MessageComponent, data },
      source,
      awaitsReply,
    );
  }

  #ownMessage(channel: Channel, id: string): StoredMessage {
    const message = requireMessage(channel, id);
    if (message.author.id !== this.id) throw new Error("The message is somebody else's");
    return message;
  }

  #enter(channelId: string): Channel {
    const channel = this.#world.channel(channelId);
    if (channel.guild) joinGuild(channel.guild, this.#user);
    return channel;
  }

  #forwardFields(
    channel: Channel,
    { content, files = [], fields }: NonNullable<SayOptions["forward"]>,
  ): Partial<APIMessage> {
    const world = this.#world;
    const message = {
      type: MessageType.Default,
      content,
      attachments: files.map((file) => upload(world, channel.data.id, file)),
      timestamp: new Date().toISOString(),
      edited_timestamp: null,
      embeds: [],
      mentions: [],
      mention_roles: [],
      ...fields,
    };
    return {
      flags: MessageFlags.HasSnapshot,
      // The original is somewhere the bot cannot see.
      message_reference: { type: MessageReferenceType.Forward, channel_id: world.nextId(), message_id: world.nextId() },
      message_snapshots: [{ message }],
    };
  }
}
