import {
  type APIGuildMember,
  GatewayDispatchEvents as Dispatch,
  Events,
  type GatewayDispatchPayload,
  type Guild,
  Routes,
} from "discord.js";
import { SECOND } from "../../base/clock.ts";
import { within } from "../../base/waiting.ts";
import type { Place } from "../../domain/place.ts";
import type { Post } from "../../domain/post.ts";
import type { Bot } from "../bot.ts";
import type { Audience } from "../view/question.ts";

const HOLDERS_REMEMBERED = 5;
const MOST_LOOK_UPS = 15;
const LOOK_UP_WITHIN = 5 * SECOND;

/**
 * Finds whom an approval should ping. Discord does not ping every role, and lists a role's members only with a
 * privileged intent. So for such a role, the people whom Bobbin knows of are looked up one by one.
 */
export class Approvers {
  /** By server, the latest people who wrote or clicked with an approver's role, newest first. */
  readonly #seen = new Map<string, string[]>();
  readonly #connection: Bot;

  constructor(connection: Bot) {
    this.#connection = connection;
    connection.client.on(Events.Raw, ({ t: type, d: data }: GatewayDispatchPayload) => {
      if (type === Dispatch.MessageCreate && !data.author.bot)
        this.#note(data.guild_id, data.author.id, data.member?.roles);
      if (type === Dispatch.InteractionCreate) this.#note(data.guild_id, data.member?.user.id, data.member?.roles);
    });
  }

  get #ids(): string[] {
    return this.#connection.access.approvers;
  }

  async toPingFor({ place, body }: Post): Promise<Audience> {
    if (body.kind !== "question" || body.answer || body.asked.question.kind !== "approval")
      return { users: [], roles: [] };
    const guilds = this.#connection.client.guilds.cache;
    const users = this.#ids.filter((id) => !guilds.some(({ roles }) => roles.cache.has(id)));
    const guild = guilds.get(place.guildId ?? "");
    if (!guild) return { users, roles: [] };

    const all = this.#ids.filter((id) => guild.roles.cache.has(id) && id !== guild.id);
    const roles = all.filter((id) => guild.roles.cache.get(id)?.mentionable || this.#mayPingAnyRole(place));
    const silentRoles = all.filter((id) => !roles.includes(id));
    const { promptedBy } = body.asked;
    // The server's id stands for @everyone.
    if (this.#ids.includes(guild.id)) return { users: [promptedBy, ...users], roles };
    const holders = silentRoles.length > 0 ? await this.#holdersOf(silentRoles, guild, promptedBy) : [];
    return { users: [...users, ...holders], roles, silentRoles };
  }

  #note(guildId: string | undefined, userId: string | undefined, roles: string[] = []): void {
    if (!guildId || !userId || !roles.some((role) => this.#ids.includes(role))) return;
    const latest = new Set([userId, ...(this.#seen.get(guildId) ?? [])]);
    this.#seen.set(guildId, [...latest].slice(0, HOLDERS_REMEMBERED));
  }

  #mayPingAnyRole({ channelId, parentId }: Place): boolean {
    const { client, application } = this.#connection;
    const channel = client.channels.cache.get(parentId ?? channelId);
    if (!channel || channel.isDMBased()) return false;
    return channel.permissionsFor(application.botId)?.has("MentionEveryone") ?? false;
  }

  /** The approval does not wait long for these: one who cannot be looked up goes without a ping. */
  async #holdersOf(roles: string[], guild: Guild, promptedBy: string): Promise<string[]> {
    const { client, application, access, settings, clock, log } = this.#connection;
    const { guilds } = settings.config.channels.discord;
    const known = new Set([
      promptedBy,
      ...(this.#seen.get(guild.id) ?? []),
      ...application.ownerIds,
      guild.ownerId,
      ...(guilds?.[guild.id]?.users ?? []),
      ...access.directUsers(),
    ]);
    const lookUps = [...known].slice(0, MOST_LOOK_UPS).map(async (id) => {
      try {
        const fetching = client.rest.get(Routes.guildMember(guild.id, id)) as Promise<APIGuildMember>;
        const member = await within(clock, LOOK_UP_WITHIN, fetching);
        return member?.roles.some((role) => roles.includes(role)) ? [id] : [];
      } catch (error) {
        log.debug({ err: error, user: id }, "A possible approver could not be looked up.");
        return [];
      }
    });
    return (await Promise.all(lookUps)).flat();
  }
}
