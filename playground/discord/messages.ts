import {
  type APIMessage,
  type APIUser,
  GatewayDispatchEvents as Event,
  GatewayIntentBits as Intent,
  MessageFlags,
  MessageReferenceType,
  MessageType,
} from "discord-api-types/v10";
import { storedFile, upload } from "./attachments.ts";
import { positionOf } from "./history.ts";
import { applyMentions } from "./mentions.ts";
import { messageEventPayload } from "./message-payload.ts";
import { type Channel, type FileInput, NO_FLAGS, type StoredMessage } from "./model.ts";
import { canView } from "./permissions.ts";
import type { AllowedMentions } from "./schemas/message.ts";
import { joinThread, updateThread } from "./threads.ts";
import { timestampOf, type World } from "./world.ts";

export interface NewMessage {
  author: APIUser;
  content: string;
  files?: FileInput[];
  /** Nobody, when left out. */
  mentions?: AllowedMentions;
  fields?: Partial<APIMessage>;
}

export function hasFlag({ flags }: { flags?: number | null }, flag: MessageFlags): boolean {
  return ((flags ?? 0) & flag) !== 0;
}

export function isSystemMessage({ type }: APIMessage): boolean {
  return ![MessageType.Default, MessageType.Reply, MessageType.ChatInputCommand].includes(type);
}

export function replyFields(channel: Channel, target: StoredMessage): Partial<APIMessage> {
  return {
    type: MessageType.Reply,
    referenced_message: target,
    message_reference: {
      type: MessageReferenceType.Default,
      message_id: target.id,
      channel_id: channel.data.id,
      guild_id: channel.guild?.id,
    },
  };
}

/** Stores a message and tells the gateway. The caller has checked that it is allowed. */
export function postMessage(world: World, channel: Channel, draft: NewMessage): StoredMessage {
  const { author, content, files = [], mentions = {}, fields } = draft;
  const id = fields?.id ?? world.nextId();
  const message: StoredMessage = {
    id,
    channel_id: channel.data.id,
    type: MessageType.Default,
    author,
    content,
    timestamp: timestampOf(id),
    edited_timestamp: null,
    tts: false,
    pinned: false,
    flags: NO_FLAGS,
    mention_everyone: false,
    mention_roles: [],
    mentions: [],
    embeds: [],
    components: [],
    attachments: files.map((file) => upload(world, channel.data.id, file)),
    ...fields,
    pinged: [],
    versions: hasFlag(fields ?? {}, MessageFlags.Loading) ? [] : [content],
    files: files.map(storedFile),
  };
  applyMentions(world, channel, message, mentions);
  if (hasFlag(message, MessageFlags.Ephemeral)) world.ephemeralMessages.set(id, message);
  else addToHistory(world, channel, message);
  announceMessage(world, channel, message, Event.MessageCreate);
  return message;
}

function addToHistory(world: World, channel: Channel, message: StoredMessage): void {
  if (channel.kind === "thread" && !isSystemMessage(message)) {
    if (channel.data.thread_metadata.archived) updateThread(world, channel, { archived: false });
    // Writing in a thread, or being mentioned there, joins it. Answering an interaction does not.
    if (!message.webhook_id) for (const { id } of [message.author, ...message.mentions]) joinThread(world, channel, id);
    channel.data.message_count = (channel.data.message_count ?? 0) + 1;
  }
  channel.messages.push(message);
  channel.data.last_message_id = message.id;
}

export function announceMessage(
  world: World,
  channel: Channel,
  message: StoredMessage,
  name: Event.MessageCreate | Event.MessageUpdate,
): void {
  if (!hasFlag(message, MessageFlags.Ephemeral) && canView(channel, world.bot.id)) {
    world.dispatch({
      name,
      intent: messageIntent(channel),
      data: messageEventPayload(world, channel, message, true),
      redacted: messageEventPayload(world, channel, message, false),
    });
  }
  world.changed(channel);
}

/** As on Discord, the channel's `last_message_id` may go on naming the deleted message. */
export function deleteMessage(world: World, channel: Channel, message: StoredMessage): void {
  for (const { id } of message.attachments) world.downloads.delete(id);
  if (!world.ephemeralMessages.delete(message.id)) {
    channel.messages.splice(positionOf(channel, BigInt(message.id)), 1);
    if (canView(channel, world.bot.id)) {
      const data = { id: message.id, channel_id: channel.data.id, guild_id: channel.guild?.id };
      world.dispatch({ name: Event.MessageDelete, data, intent: messageIntent(channel) });
    }
  }
  world.changed(channel);
  world.deletions.emit(message.id);
}

export function pinMessage(world: World, channel: Channel, message: StoredMessage, author: APIUser): void {
  message.pinned = true;
  announceMessage(world, channel, message, Event.MessageUpdate);
  const { message_reference } = replyFields(channel, message);
  postMessage(world, channel, {
    author,
    content: "",
    fields: { type: MessageType.ChannelPinnedMessage, message_reference },
  });
}

function messageIntent(channel: Channel): Intent {
  return channel.guild ? Intent.GuildMessages : Intent.DirectMessages;
}
