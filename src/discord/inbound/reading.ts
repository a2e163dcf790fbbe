import { type APIGuildMember, type APIMessage, MessageType } from "discord.js";
import type { Person } from "../../sessions/place.ts";
import { shorten } from "../../text.ts";
import type { Upload } from "./files.ts";

/** From the gateway or from history, where it has no member. */
export type Incoming = APIMessage & { guild_id?: string; member?: Pick<APIGuildMember, "roles" | "nick"> };

const QUOTED_CHARS = 2000;
const USER_MENTION = /<@!?(\d+)>/g;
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
  const { content, referenced_message: repliedTo } = message;
  const opensWithUs = ownIds.includes(OPENING_MENTION.exec(content)?.[1] ?? "");
  const own = wordsOf({ ...message, content: opensWithUs ? content.replace(OPENING_MENTION, "") : content });
  return lines(repliedTo && quotationOf(repliedTo), own);
}

function quotationOf(message: APIMessage): string {
  const files = uploadsOf(message).map(({ filename }) => `[File: ${filename}]`);
  const text = shorten(lines(wordsOf(message), ...embedsOf(message), ...files), QUOTED_CHARS);
  return text && `[In reply to ${authorOf(message).name}]\n${text.replace(/^/gm, "> ")}`;
}

function wordsOf({ content, mentions, message_snapshots = [], sticker_items = [] }: APIMessage): string {
  const named = content.replace(USER_MENTION, (mention, id: string) => {
    const author = mentions.find((user) => user.id === id);
    return author ? `@${authorOf({ author }).name}` : mention;
  });
  return lines(
    named.trim(),
    ...message_snapshots.map(({ message }) => lines("[Forwarded]", message.content, ...embedsOf(message))),
    ...sticker_items.map(({ name }) => `[Sticker: ${name}]`),
  );
}

/** Bots and webhooks, such as those that send alerts, often put all their words in an embed. */
function embedsOf({ embeds = [] }: Partial<Pick<APIMessage, "embeds">>): string[] {
  return embeds.map(({ title, description, fields = [] }) =>
    lines(title, description, ...fields.map(({ name, value }) => `${name}: ${value}`)),
  );
}

function lines(...parts: (string | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}
