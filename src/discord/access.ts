import { type APIGuildMember, Routes } from "discord.js";
import { Refusal } from "../base/errors.ts";
import type { Config } from "../config/schema.ts";
import type { Binding } from "../domain/binding.ts";
import type { Place } from "../domain/place.ts";
import type { Member } from "../sessions/parts.ts";
import type { Connection } from "./connection.ts";
import { unlessRefused } from "./failures.ts";

export function notAllowed(userId: string): string {
  return `You may not use this bot. Its operator can let you in by adding your id to the config: \`channels: { discord: { allowFrom: ["${userId}"] } }\``;
}

/** Who may do what. Spawning an agent is remote code execution, so whatever is not granted is refused. */
export class Access {
  readonly #connection: Connection;
  readonly #config: Config["channels"]["discord"];

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#config = connection.settings.config.channels.discord;
  }

  serves({ guildId }: Pick<Place, "guildId">): boolean {
    return !guildId || !this.#config.guilds || guildId in this.#config.guilds;
  }

  isOwner(userId: string): boolean {
    return this.#connection.application.ownerIds.includes(userId);
  }

  /** Everybody who may prompt in a DM. */
  directUsers(): string[] {
    return [...new Set([...this.#connection.application.ownerIds, ...this.#config.allowFrom])];
  }

  mayPrompt({ id, roles }: Pick<Member, "id" | "roles">, place: Place): boolean {
    if (!this.serves(place)) return false;
    if (this.isOwner(id) || this.#config.allowFrom.includes(id)) return true;
    const guild = this.#config.guilds?.[place.guildId ?? ""];
    return Boolean(guild?.users.includes(id) || guild?.roles.some((role) => hasRole(roles, role, place)));
  }

  /** Looks up the roles of somebody who acted earlier, such as the author of a message from history. */
  async mayPromptNow(userId: string, place: Place): Promise<boolean> {
    const { guildId } = place;
    if (this.mayPrompt({ id: userId, roles: [] }, place)) return true;
    if (!guildId || !this.#config.guilds?.[guildId]?.roles.length) return false;
    const fetching = (): Promise<unknown> => this.#connection.client.rest.get(Routes.guildMember(guildId, userId));
    const member = (await unlessRefused(this.#connection, fetching)) as APIGuildMember | undefined;
    return member !== undefined && this.mayPrompt({ id: userId, roles: member.roles }, place);
  }

  mayApprove(member: Member, place: Place): boolean {
    const { approvers } = this.#config;
    if (approvers.length === 0) return this.mayPrompt(member, place);
    return this.serves(place) && approvers.some((id) => id === member.id || hasRole(member.roles, id, place));
  }

  requirePrompt(member: Member, place: Place): void {
    if (!this.mayPrompt(member, place)) throw new Refusal(notAllowed(member.id));
  }

  /** To unbind a thread, or change its timers. */
  managesThread(member: Member, binding: Binding): boolean {
    const boundIt = binding.boundBy === member.id && this.mayPrompt(member, binding.place);
    return boundIt || this.isOwner(member.id) || member.managesServer;
  }

  requireThreadManager(member: Member, binding: Binding): void {
    if (this.managesThread(member, binding)) return;
    throw new Refusal(
      `Only <@${binding.boundBy}>, who bound it, the bot's owner or a member with Manage Server may do that.`,
    );
  }
}

/** The @everyone role has the server's id, and Discord leaves it out of a member's roles. */
function hasRole(roles: string[], role: string, { guildId }: Place): boolean {
  return roles.includes(role) || role === guildId;
}
