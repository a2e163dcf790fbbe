import { PermissionFlagsBits } from "discord-api-types/v10";
import type { Channel, StoredMessage } from "./model.ts";
import { can } from "./permissions.ts";
import type { AllowedMentions } from "./schemas/message.ts";
import type { World } from "./world.ts";

// What applies when a request has no `allowed_mentions`, on edits too.
export const MESSAGE_MENTIONS: AllowedMentions = { parse: ["users", "roles", "everyone"], replied_user: true };
export const INTERACTION_MENTIONS: AllowedMentions = { parse: ["users"] };

/** Works out whom the message's content mentions now, and adds them to those it has pinged. */
export function applyMentions(world: World, channel: Channel, message: StoredMessage, allowed: AllowedMentions): void {
  const mentioned = (kind: "users" | "roles", pattern: RegExp): string[] =>
    [...message.content.matchAll(pattern)]
      .flatMap(([, id]) => id ?? [])
      .filter((id) => allowed.parse?.includes(kind) || allowed[kind]?.includes(id));

  const userIds = new Set(mentioned("users", /<@!?(\d+)>/g));
  if (allowed.replied_user && message.referenced_message) userIds.add(message.referenced_message.author.id);
  message.mentions = [...userIds].flatMap((id) => world.users.get(id) ?? []);
  // https://discord.com/developers/docs/resources/message#allowed-mentions-object
  const mayMentionAll = can(channel, message.author.id, PermissionFlagsBits.MentionEveryone);
  message.mention_roles = [...new Set(mentioned("roles", /<@&(\d+)>/g))].filter((id) => {
    const role = channel.guild?.roles.get(id);
    return role && (role.mentionable || mayMentionAll);
  });
  message.mention_everyone =
    /@(everyone|here)/.test(message.content) && (allowed.parse?.includes("everyone") ?? false) && mayMentionAll;

  const everyone = message.mention_everyone ? ["everyone"] : [];
  message.pinged = [...new Set([...message.pinged, ...userIds, ...message.mention_roles, ...everyone])];
}
