import {
  type APIGuild,
  type APIGuildMember,
  type APIRole,
  type APIUser,
  GatewayDispatchEvents as Event,
  type GatewayGuildCreateDispatchData,
  GatewayIntentBits as Intent,
  Locale,
} from "discord-api-types/v10";
import { type Guild, NO_FLAGS } from "./model.ts";
import { canView, EVERYONE_PERMISSIONS } from "./permissions.ts";
import { threadPayload } from "./threads.ts";
import { timestampOf, type World } from "./world.ts";

export function createGuild(world: World, name: string): Guild {
  const owner = world.addUser("guild-owner");
  const id = world.nextId();
  const guild: Guild = {
    id,
    name,
    ownerId: owner.id,
    roles: new Map([[id, rolePayload(id, "@everyone", EVERYONE_PERMISSIONS, 0)]]),
    members: new Map(),
    channels: new Set(),
    activeThreads: new Set(),
  };
  for (const user of [owner, world.bot, world.owner]) joinGuild(guild, user);
  world.guilds.set(id, guild);
  world.dispatch({ name: Event.GuildCreate, data: guildCreatePayload(world, guild), intent: Intent.Guilds });
  world.changed();
  return guild;
}

export function createRole(world: World, guild: Guild, permissions: bigint, mentionable = false): APIRole {
  const role = {
    ...rolePayload(world.nextId(), `role-${guild.roles.size}`, permissions, guild.roles.size),
    mentionable,
  };
  guild.roles.set(role.id, role);
  world.dispatch({ name: Event.GuildRoleCreate, data: { guild_id: guild.id, role }, intent: Intent.Guilds });
  world.changed();
  return role;
}

export function joinGuild(guild: Guild, user: APIUser): APIGuildMember {
  const member = guild.members.get(user.id) ?? {
    user,
    roles: [],
    nick: null,
    joined_at: new Date().toISOString(),
    deaf: false,
    mute: false,
    flags: NO_FLAGS,
  };
  guild.members.set(user.id, member);
  return member;
}

function rolePayload(id: string, name: string, permissions: bigint, position: number): APIRole {
  return {
    id,
    name,
    position,
    permissions: permissions.toString(),
    color: 0,
    colors: { primary_color: 0, secondary_color: null, tertiary_color: null },
    hoist: false,
    managed: false,
    mentionable: false,
    flags: NO_FLAGS,
  };
}

export function guildPayload(guild: Guild): APIGuild {
  return {
    id: guild.id,
    name: guild.name,
    owner_id: guild.ownerId,
    roles: [...guild.roles.values()],
    preferred_locale: Locale.EnglishUS,
    afk_channel_id: null,
    afk_timeout: 300,
    application_id: null,
    banner: null,
    default_message_notifications: 0,
    description: null,
    discovery_splash: null,
    emojis: [],
    explicit_content_filter: 0,
    features: [],
    hub_type: null,
    icon: null,
    incidents_data: null,
    mfa_level: 0,
    nsfw_level: 0,
    premium_progress_bar_enabled: false,
    premium_tier: 0,
    public_updates_channel_id: null,
    rules_channel_id: null,
    safety_alerts_channel_id: null,
    splash: null,
    stickers: [],
    system_channel_flags: NO_FLAGS,
    system_channel_id: null,
    vanity_url_code: null,
    verification_level: 0,
  };
}

export function guildCreatePayload(world: World, guild: Guild): GatewayGuildCreateDispatchData {
  const visibleThreads = [...guild.activeThreads].filter((thread) => canView(thread, world.bot.id));
  return {
    ...guildPayload(guild),
    joined_at: timestampOf(guild.id),
    large: false,
    unavailable: false,
    member_count: guild.members.size,
    // Without the presences intent Discord lists only the bot itself.
    members: [joinGuild(guild, world.bot)],
    channels: [...guild.channels].map(({ data }) => data),
    threads: visibleThreads.map((thread) => threadPayload(world, thread)),
    guild_scheduled_events: [],
    presences: [],
    soundboard_sounds: [],
    stage_instances: [],
    voice_states: [],
  };
}
