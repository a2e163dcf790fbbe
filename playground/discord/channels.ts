import {
  type APIChannel,
  type APIUser,
  ChannelFlags,
  ChannelType,
  GatewayDispatchEvents as Event,
  ForumLayoutType,
  GatewayIntentBits as Intent,
  OverwriteType,
} from "discord-api-types/v10";
import { type Channel, type DirectChannel, type Guild, type GuildChannel, NO_FLAGS } from "./model.ts";
import { canView } from "./permissions.ts";
import { forgetThread, threadPayload } from "./threads.ts";
import type { World } from "./world.ts";

export interface ChannelOptions {
  name: string;
  type?: "text" | "forum" | "announcement";
  requireTag?: boolean;
}

export function createChannel(world: World, guild: Guild, options: ChannelOptions): GuildChannel {
  const channel: GuildChannel = {
    kind: "guild",
    data: newChannelData(world, guild, options),
    guild,
    threads: new Set(),
    archivedThreads: new Set(),
    messages: [],
    typingCount: 0,
  };
  world.channels.set(channel.data.id, channel);
  guild.channels.add(channel);
  announce(world, Event.ChannelCreate, channel);
  return channel;
}

function newChannelData(world: World, guild: Guild, { name, type, requireTag }: ChannelOptions): GuildChannel["data"] {
  const common = {
    id: world.nextId(),
    guild_id: guild.id,
    name,
    position: guild.channels.size,
    parent_id: null,
    last_message_id: null,
    permission_overwrites: [],
    flags: requireTag ? ChannelFlags.RequireTag : NO_FLAGS,
  };
  if (type === "announcement") return { ...common, type: ChannelType.GuildAnnouncement };
  if (type !== "forum") return { ...common, type: ChannelType.GuildText };
  return {
    ...common,
    type: ChannelType.GuildForum,
    available_tags: [{ id: world.nextId(), name: "general", moderated: false, emoji_id: null, emoji_name: null }],
    default_forum_layout: ForumLayoutType.NotSet,
    default_reaction_emoji: null,
    default_sort_order: null,
  };
}

export function openDirectChannel(world: World, user: APIUser): DirectChannel {
  const channel = world.directChannelsByUser.get(user.id) ?? {
    kind: "dm",
    data: { id: world.nextId(), type: ChannelType.DM, name: null, recipients: [user], last_message_id: null },
    messages: [],
    typingCount: 0,
  };
  world.directChannelsByUser.set(user.id, channel);
  world.channels.set(channel.data.id, channel);
  return channel;
}

export function renameChannel(world: World, channel: GuildChannel, name: string): void {
  channel.data.name = name;
  announce(world, Event.ChannelUpdate, channel);
}

export function overwriteBot(world: World, channel: GuildChannel, effect: "allow" | "deny", bits: bigint): void {
  const { id } = world.bot;
  const couldView = canView(channel, id);
  const overwrites = channel.data.permission_overwrites ?? [];
  const old = overwrites.find((overwrite) => overwrite.id === id);
  const next = { allow: BigInt(old?.allow ?? 0) & ~bits, deny: BigInt(old?.deny ?? 0) & ~bits };
  next[effect] |= bits;
  channel.data.permission_overwrites = [
    ...overwrites.filter((overwrite) => overwrite !== old),
    { id, type: OverwriteType.Member, allow: next.allow.toString(), deny: next.deny.toString() },
  ];
  announce(world, Event.ChannelUpdate, channel);
  if (!couldView && canView(channel, id)) syncThreads(world, channel);
}

function syncThreads(world: World, parent: GuildChannel): void {
  const threads = [...parent.guild.activeThreads]
    .filter((thread) => thread.parent === parent && canView(thread, world.bot.id))
    .map((thread) => threadPayload(world, thread));
  const members = threads.flatMap(({ member }) => member ?? []);
  world.dispatch({
    name: Event.ThreadListSync,
    data: { guild_id: parent.guild.id, channel_ids: [parent.data.id], threads, members },
    intent: Intent.Guilds,
  });
}

export function deleteChannel(world: World, channel: Channel): void {
  if (channel.kind === "dm") return;
  if (channel.kind === "guild") {
    // A parent takes its threads along, and no THREAD_DELETE is promised for them.
    for (const thread of channel.threads) forgetThread(world, thread);
    world.channels.delete(channel.data.id);
    channel.guild.channels.delete(channel);
    announce(world, Event.ChannelDelete, channel);
    return;
  }
  forgetThread(world, channel);
  if (canView(channel, world.bot.id)) {
    const { id, type } = channel.data;
    const data = { id, type, guild_id: channel.guild.id, parent_id: channel.parent.data.id };
    world.dispatch({ name: Event.ThreadDelete, data, intent: Intent.Guilds });
  }
  world.changed(channel);
}

export function channelPayload(world: World, channel: Channel): APIChannel {
  return channel.kind === "thread" ? threadPayload(world, channel) : channel.data;
}

function announce(
  world: World,
  name: Event.ChannelCreate | Event.ChannelUpdate | Event.ChannelDelete,
  channel: GuildChannel,
): void {
  world.dispatch({ name, data: { ...channel.data, guild_id: channel.guild.id }, intent: Intent.Guilds });
  world.changed(channel);
}
