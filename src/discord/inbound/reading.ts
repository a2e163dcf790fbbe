import { type APIGuildMember, type APIMessage, MessageType } from "discord.js";
import type { Person } from "../../sessions/place.ts";
import { shorten } from "../../text.ts";
import type { Upload } from "./files.ts";

/** From the gateway or from history, where it has no member. */
export type Incoming = APIMessage & { guild_id?: string; member?: Pick<APIGuildMember, "roles" | "nick"> };

const QUOTED_CHARS = 2000;
const OPENING_MENTION = /^\s*<@[!&]?(\d+)>/;

export function isFromPerson({ author, webhook_id, type }: Incoming): boolean {
  return !author.bot && !author.system && !webhook_id && (type === MessageType.Default || type === MessageType.Reply);
}

/** `ownIds` are the bot's user and its role, which Discord's picker offers under the same name. */
export function addresses(message: Incoming, ownIds: string[]): boolean {
  const named = [
    ...message.mentions.map(({ id }) => id),
    ...message.mention_roles,
    message.referenced_message?.author.id,
  ];
  return ownIds.some((id) => named.includes(id));
}

export function isAside({ content }: Incoming, ownIds: string[]): boolean {
  const mentioned = OPENING_MENTION.exec(content)?.[1];
  return mentioned !== undefined && !ownIds.includes(mentioned);
}

export function authorOf({ author, member }: Pick<Incoming, "author" | "member">): Person {
  return { id: author.id, name: member?.nick ?? author.global_name ?? author.username };
}

export function uploadsOf({ attachments, message_snapshots = [] }: Incoming): Upload[] {
  return [...attachments, ...message_snapshots.flatMap(({ message }) => message.attachments ?? [])];
}

/** What was written, with what it replies to and what it forwards. */
export function textOfMessage(message: Incoming, ownIds: string[]): string {
  const { content, referenced_message: repliedTo, message_snapshots = [], sticker_items = [] } = message;
  const opensWithUs = ownIds.includes(OPENING_MENTION.exec(content)?.[1] ?? "");
  const own = (opensWithUs ? content.replace(OPENING_MENTION, "") : content).trim();
  const quoted = repliedTo?.content && shorten(repliedTo.content, QUOTED_CHARS).replace(/^/gm, "> ");
  const forwarded = message_snapshots.map(({ message: { content: text, embeds = [] } }) =>
    ["[Forwarded]", text, ...embeds.flatMap(({ title, description }) => [title, description])]
      .filter(Boolean)
      .join("\n"),
  );
  return [
    repliedTo && quoted && `[In reply to ${authorOf(repliedTo).name}]\n${quoted}`,
    own,
    ...forwarded,
    ...sticker_items.map(({ name }) => `[Sticker: ${name}]`),
  ]
    .filter(Boolean)
    .join("\n");
}
