import { ChannelType, PermissionFlagsBits as Permission } from "discord-api-types/v10";
import { refusal } from "./errors.ts";
import type { Channel, Guild, GuildChannel } from "./model.ts";

const ALL = Object.values(Permission).reduce((all, bit) => all | bit, 0n);

const IN_DMS =
  Permission.ViewChannel |
  Permission.SendMessages |
  Permission.ReadMessageHistory |
  Permission.AddReactions |
  Permission.AttachFiles |
  Permission.EmbedLinks |
  Permission.UseApplicationCommands;

/** What @everyone has in a new server, as far as text goes. The bot has no more than this. */
export const EVERYONE_PERMISSIONS: bigint =
  IN_DMS |
  Permission.MentionEveryone |
  Permission.CreatePublicThreads |
  Permission.CreatePrivateThreads |
  Permission.SendMessagesInThreads;

export function guildPermissions(guild: Guild, userId: string): bigint {
  const member = guild.members.get(userId);
  if (!member) return 0n;
  const granted = [guild.id, ...member.roles].reduce(
    (all, roleId) => all | BigInt(guild.roles.get(roleId)?.permissions ?? 0),
    0n,
  );
  return guild.ownerId === userId || granted & Permission.Administrator ? ALL : granted;
}

// https://discord.com/developers/docs/topics/permissions#permission-overwrites
function withOverwrites({ guild, data }: GuildChannel, userId: string): bigint {
  let granted = guildPermissions(guild, userId);
  if (granted === ALL) return ALL;
  for (const layer of [[guild.id], guild.members.get(userId)?.roles ?? [], [userId]]) {
    const overwrites = data.permission_overwrites?.filter(({ id }) => layer.includes(id)) ?? [];
    for (const { deny } of overwrites) granted &= ~BigInt(deny);
    for (const { allow } of overwrites) granted |= BigInt(allow);
  }
  return granted;
}

export function channelPermissions(channel: Channel, userId: string): bigint {
  if (channel.kind === "dm") return IN_DMS;
  return withOverwrites(channel.kind === "thread" ? channel.parent : channel, userId);
}

export function can(channel: Channel, userId: string, permissions: bigint): boolean {
  return (channelPermissions(channel, userId) & permissions) === permissions;
}

export function canView(channel: Channel, userId: string): boolean {
  if (!can(channel, userId, Permission.ViewChannel)) return false;
  if (channel.kind !== "thread" || channel.data.type !== ChannelType.PrivateThread) return true;
  return channel.members.has(userId) || can(channel, userId, Permission.ManageThreads);
}

export function requirePermissions(channel: Channel, userId: string, permissions: bigint): void {
  if (!can(channel, userId, permissions)) throw refusal("missingPermissions");
}

export function requireUnlocked(channel: Channel, userId: string): void {
  const locked = channel.kind === "thread" && channel.data.thread_metadata.locked;
  if (locked && !can(channel, userId, Permission.ManageThreads)) throw refusal("threadLocked");
}

export function requireUnarchived(channel: Channel): void {
  if (channel.kind === "thread" && channel.data.thread_metadata.archived) throw refusal("threadArchived");
}

export function requireCanSend(channel: Channel, userId: string): void {
  if (channel.data.type === ChannelType.GuildForum) throw refusal("sendToForum");
  const permission = channel.kind === "thread" ? Permission.SendMessagesInThreads : Permission.SendMessages;
  requirePermissions(channel, userId, permission);
  requireUnlocked(channel, userId);
}
