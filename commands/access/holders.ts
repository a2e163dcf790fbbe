import { mentionOf } from "../../src/discord/access.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { AccessGrant, AccessLevel } from "../../src/domain/access-grant.ts";

/** A user or a role that has access, and where that comes from. */
export interface Holder {
  id: string;
  as: AccessLevel;
  mention: string;
  source: { kind: "owner" } | { kind: "config"; key: string } | { kind: "grant"; grant: AccessGrant };
}

export const A_LEVEL: Record<AccessLevel, string> = { member: "a member", approver: "an approver" };

export function holdersOf(bot: Bot): Holder[] {
  const { allowFrom, approvers, guilds = {} } = bot.settings.config.channels.discord;
  const configured = (ids: string[], as: AccessLevel, key: string, kind?: AccessGrant["kind"]): Holder[] =>
    ids.map((id) => ({ id, as, mention: mentionOf(bot, id, kind), source: { kind: "config", key } }));
  return [
    ...bot.application.ownerIds.map(
      (id): Holder => ({ id, as: "member", mention: `<@${id}>`, source: { kind: "owner" } }),
    ),
    ...configured(allowFrom, "member", "allowFrom", "user"),
    ...Object.entries(guilds).flatMap(([guildId, { users, roles }]) => [
      ...configured(users, "member", `guilds.${guildId}.users`, "user"),
      ...configured(roles, "member", `guilds.${guildId}.roles`, "role"),
    ]),
    ...configured(approvers, "approver", "approvers"),
    ...bot.access.grants.map((grant): Holder => {
      const { id, as, kind } = grant;
      return { id, as, mention: mentionOf(bot, id, kind), source: { kind: "grant", grant } };
    }),
  ];
}

/** Why no command can take it away. Undefined for a grant. */
export function describeFixed({ mention, as, source }: Holder): string | undefined {
  if (source.kind === "grant") return undefined;
  if (source.kind === "owner") return `${mention} owns the bot's application, and so is always a member.`;
  return `${mention} is ${A_LEVEL[as]} by \`channels.discord.${source.key}\` in the config. To end that, edit it and run \`/admin reload\`.`;
}
