import { type APIGuildMember, Routes } from "discord.js";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import type { Config } from "../config/schema.ts";
import type { AccessGrant } from "../domain/access-grant.ts";
import type { Place } from "../domain/place.ts";
import type { Standing } from "../domain/rights.ts";
import type { Member } from "../sessions/parts.ts";
import type { Connection } from "./connection.ts";
import { unlessRefused } from "./failures.ts";

export function notAllowed(userId: string): string {
  return `You may not use this bot. Its owner can let you in with \`/access add\`, or by adding your id to the config: \`channels: { discord: { allowFrom: ["${userId}"] } }\``;
}

/** The @everyone role has its server's id. Replies ping nobody. */
export function mentionOf({ client }: Connection, id: string, kind?: "user" | "role"): string {
  const guilds = client.guilds.cache;
  if (guilds.has(id)) return "@everyone";
  return (kind ? kind === "role" : guilds.some(({ roles }) => roles.cache.has(id))) ? `<@&${id}>` : `<@${id}>`;
}

/**
 * Decides who may use the bot, and in which role. Spawning an agent is remote code execution, so whatever is not
 * granted is refused.
 */
export class Access {
  readonly #connection: Connection;
  readonly #loads = new KeyedMutex();
  #grants: AccessGrant[] = [];

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** What was added to the config's lists in Discord. */
  get grants(): readonly AccessGrant[] {
    return this.#grants;
  }

  /** Users and roles. With none, whoever may prompt approves. */
  get approvers(): string[] {
    const added = this.#grants.filter(({ as }) => as === "approver").map(({ id }) => id);
    return [...new Set([...this.#config.approvers, ...added])];
  }

  get #config(): Config["channels"]["discord"] {
    return this.#connection.settings.config.channels.discord;
  }

  /** Call it after each change to the stored grants. One at a time, so that no older list replaces a newer. */
  loadGrants(): Promise<void> {
    return this.#loads.run("grants", async () => {
      this.#grants = await this.#connection.store.accessGrants.list();
    });
  }

  serves({ guildId }: Pick<Place, "guildId">): boolean {
    return !guildId || !this.#config.guilds || guildId in this.#config.guilds;
  }

  isOwner(userId: string): boolean {
    return this.#connection.application.ownerIds.includes(userId);
  }

  /** Everybody who may prompt in a DM. */
  directUsers(): string[] {
    const added = this.#grants.filter(({ as, kind }) => as === "member" && kind === "user").map(({ id }) => id);
    return [...new Set([...this.#connection.application.ownerIds, ...this.#config.allowFrom, ...added])];
  }

  mayPrompt({ id, roles }: Pick<Member, "id" | "roles">, place: Place): boolean {
    if (!this.serves(place)) return false;
    if (this.directUsers().includes(id) || this.#config.guilds?.[place.guildId ?? ""]?.users.includes(id)) return true;
    return this.#memberRolesAt(place).some((role) => hasRole(roles, role, place));
  }

  /** Looks up the roles of somebody who acted earlier, such as the author of a message from history. */
  async mayPromptNow(userId: string, place: Place): Promise<boolean> {
    const { guildId } = place;
    if (this.mayPrompt({ id: userId, roles: [] }, place)) return true;
    if (!guildId || this.#memberRolesAt(place).length === 0) return false;
    const fetching = (): Promise<unknown> => this.#connection.client.rest.get(Routes.guildMember(guildId, userId));
    const member = (await unlessRefused(this.#connection, fetching)) as APIGuildMember | undefined;
    return member !== undefined && this.mayPrompt({ id: userId, roles: member.roles }, place);
  }

  mayApprove(member: Member, place: Place): boolean {
    const { approvers } = this;
    if (approvers.length === 0) return this.mayPrompt(member, place);
    return this.serves(place) && approvers.some((id) => id === member.id || hasRole(member.roles, id, place));
  }

  /** What the table of actions asks about a person. */
  standingOf(member: Member, place: Place): Standing {
    const approver = this.mayApprove(member, place);
    const roles = {
      member: this.mayPrompt(member, place),
      approver,
      "named-approver": approver && this.approvers.length > 0,
      "bot-owner": this.isOwner(member.id),
      manager: member.managesServer,
    };
    return { userId: member.id, isInDm: !place.guildId, roles };
  }

  #memberRolesAt({ guildId }: Place): string[] {
    if (!guildId) return [];
    const added = this.#grants.filter((grant) => grant.as === "member" && grant.guildId === guildId);
    return [...(this.#config.guilds?.[guildId]?.roles ?? []), ...added.map(({ id }) => id)];
  }
}

/** The @everyone role has the server's id, and Discord leaves it out of a member's roles. */
function hasRole(roles: string[], role: string, { guildId }: Place): boolean {
  return roles.includes(role) || role === guildId;
}
