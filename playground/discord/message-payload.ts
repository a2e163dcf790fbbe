import {
  type APIMessage,
  ChannelType,
  type GatewayMessageCreateDispatchData,
  MessageType,
} from "discord-api-types/v10";
import { findMessage } from "./history.ts";
import type { Channel, StoredMessage } from "./model.ts";
import type { World } from "./world.ts";

function withoutRecords({ pinged, versions, files, nonce, referenced_message, ...message }: StoredMessage): APIMessage {
  return message;
}

function redacted({ bot }: World, channel: Channel, message: APIMessage): APIMessage {
  const exempt = !channel.guild || [message.author, ...message.mentions].some(({ id }) => id === bot.id);
  if (exempt) return message;
  const empty = { content: "", attachments: [], embeds: [], components: [] };
  const snapshots = message.message_snapshots?.map((snapshot) => ({ message: { ...snapshot.message, ...empty } }));
  return { ...message, ...empty, message_snapshots: snapshots };
}

/** The message as the API returns it, which is without its nonce. */
export function messagePayload(
  world: World,
  channel: Channel,
  message: StoredMessage,
  mayReadContent: boolean = world.options.messageContentIntent,
): APIMessage {
  const shown = (stored: StoredMessage): APIMessage =>
    mayReadContent ? withoutRecords(stored) : redacted(world, channel, withoutRecords(stored));
  if (message.type !== MessageType.Reply) return shown(message);
  const target = findMessage(channel, message.message_reference?.message_id ?? "");
  return { ...shown(message), referenced_message: target ? shown(target) : null };
}

export function messageEventPayload(
  world: World,
  channel: Channel,
  message: StoredMessage,
  mayReadContent: boolean,
): GatewayMessageCreateDispatchData {
  const payload = {
    ...messagePayload(world, channel, message, mayReadContent),
    nonce: message.edited_timestamp ? undefined : message.nonce,
    channel_type: channel.data.type === ChannelType.GuildForum ? undefined : channel.data.type,
  };
  const author = channel.guild?.members.get(message.author.id);
  if (!author) return { ...payload, guild_id: channel.guild?.id };
  const { user, ...member } = author;
  return { ...payload, guild_id: channel.guild?.id, member };
}
