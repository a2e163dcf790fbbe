import { type APIGuildMember, type APIMessage, type APIMessageComponent, ComponentType, MessageType } from "discord.js";
import { idFrom } from "../../base/ids.ts";
import { oneLine, shorten } from "../../base/text.ts";
import { mailIdOfMessage } from "../../domain/mail.ts";
import type { Person } from "../../domain/place.ts";
import type { Application } from "../application.ts";
import type { Connection } from "../connection.ts";
import type { Upload } from "./files.ts";
import { picturesOf } from "./pictures.ts";

/** From the gateway or from history, where it has no member. */
export type Incoming = APIMessage & { guild_id?: string; member?: Pick<APIGuildMember, "roles" | "nick"> };

const QUOTED_CHARS = 2000;
const USER_MENTION = /<@!?(\d+)>/g;
const OPENING_MENTION = /^\s*<@[!&]?(\d+)>/;
const CLOSING_MENTION = /<@[!&]?(\d+)>$/;

export const mailIdOf = ({ id }: Pick<Incoming, "id">): string => mailIdOfMessage(id);

/** Not a notice of Discord's own, nor a bot's answer to somebody's command. */
const isWritten = ({ author, type }: Incoming): boolean =>
  !author.system && (type === MessageType.Default || type === MessageType.Reply);

export function isFromPerson(message: Incoming): boolean {
  return isWritten(message) && !message.author.bot && !message.webhook_id;
}

/** From a bot or a webhook that is not Bobbin's. */
export function isFromOtherBot(message: Incoming, own: Pick<Application, "id" | "botId">): boolean {
  const isOwn = message.author.id === own.botId || message.application_id === own.id;
  return isWritten(message) && !isFromPerson(message) && !isOwn;
}

/** The bot's user and its role, which Discord's picker offers under the same name. */
export function ownIdsIn({ client, application }: Connection, { guild_id }: Incoming): string[] {
  const botId = client.user?.id ?? application.botId;
  const role = client.guilds.cache.get(guild_id ?? "")?.roles.cache.find(({ tags }) => tags?.botId === botId);
  return role ? [botId, role.id] : [botId];
}

export function addresses(message: Incoming, ownIds: string[]): boolean {
  const named = [
    ...message.mentions.map(({ id }) => id),
    ...message.mention_roles,
    message.referenced_message?.author.id,
  ];
  return ownIds.some((id) => named.includes(id));
}

/** In its own words, and not only by being a reply. */
export function mentionsByName({ content }: Incoming, ownIds: string[]): boolean {
  return ownIds.some((id) => content.includes(`${id}>`));
}

export function isAside({ content }: Incoming, ownIds: string[]): boolean {
  const mentioned = OPENING_MENTION.exec(content)?.[1];
  return mentioned !== undefined && !ownIds.includes(mentioned);
}

export function authorOf({ author, member }: Pick<Incoming, "author" | "member">): Person {
  return { id: author.id, name: member?.nick ?? author.global_name ?? author.username };
}

/** Its own files, then those of the message that it replies to. */
export function uploadsFor(message: Incoming): Upload[] {
  const { referenced_message: repliedTo } = message;
  const attached = message.attachments.map(({ id }) => id);
  const all = [...uploadsOf(message), ...(repliedTo ? uploadsOf(repliedTo) : [])];
  return all.map((upload) => (attached.includes(upload.id) ? upload : copyFor(message.id, upload)));
}

/** Whatever quotes a file stores its own copy, so that deleting one message or session takes it from no other. */
export const copyFor = (cause: string, upload: Upload): Upload => ({ ...upload, id: idFrom("copy", cause, upload.id) });

export function uploadsOf(message: Incoming): Upload[] {
  const bodies = [message, ...(message.message_snapshots ?? []).map((snapshot) => snapshot.message)];
  return bodies.flatMap((body) => [...(body.attachments ?? []), ...picturesOf(message.id, body)]);
}

/** What was written, with what it replies to and what it forwards. */
export function textOfMessage(message: Incoming, ownIds: string[]): string {
  return lines(repliedToIn(message), ownWordsOf(message, ownIds));
}

/** Its words as a task, which also names a thread and a commit: "@Bobbin, fix it" and "fix it @Bobbin" are "fix it". */
export function taskWordsOf(message: Incoming, ownIds: string[]): string {
  const content = message.content
    .trim()
    .replace(CLOSING_MENTION, (mention, id: string) => (ownIds.includes(id) ? "" : mention));
  return ownWordsOf({ ...message, content }, ownIds).replace(/^[,:]\s+/, "");
}

function ownWordsOf(message: Incoming, ownIds: string[]): string {
  const { content } = message;
  const opensWithUs = ownIds.includes(OPENING_MENTION.exec(content)?.[1] ?? "");
  return wordsOf({ ...message, content: opensWithUs ? content.replace(OPENING_MENTION, "") : content });
}

export function repliedToIn({ referenced_message: repliedTo }: Incoming): string {
  return repliedTo ? quotationOf(repliedTo, "In reply to", QUOTED_CHARS) : "";
}

/** The message under a heading that ends with its author's name. Its files are only named. */
export function quotationOf(message: APIMessage, heading: string, maxChars: number): string {
  const files = uploadsOf(message).map(({ filename }) => `[File: ${filename}]`);
  const text = shorten(lines(textWithEmbedsOf(message), ...files), maxChars);
  // A name must not end the heading.
  const name = oneLine(authorOf(message).name, 80).replaceAll("]", ")");
  return text && `[${heading} ${name}]\n${text.replace(/^/gm, "> ")}`;
}

export function textWithEmbedsOf(message: APIMessage): string {
  return lines(wordsOf(message), ...embedsOf(message));
}

function wordsOf(message: APIMessage): string {
  const { mentions, message_snapshots = [] } = message;
  const named = bodyOf(message).replace(USER_MENTION, (mention, id: string) => {
    const author = mentions.find((user) => user.id === id);
    return author ? `@${authorOf({ author }).name}` : mention;
  });
  return lines(
    named,
    ...message_snapshots.map(({ message: original }) => lines("[Forwarded]", bodyOf(original), ...embedsOf(original))),
  );
}

type Body = Partial<Pick<APIMessage, "content" | "components" | "poll" | "sticker_items">>;

function bodyOf({ content, components = [], poll, sticker_items = [] }: Body): string {
  return lines(
    content?.trim(),
    ...components.flatMap(textsOfComponent),
    poll &&
      lines(
        `[Poll] ${poll.question.text ?? ""}`,
        ...poll.answers.map(({ poll_media }) => `- ${poll_media.text ?? poll_media.emoji?.name ?? ""}`),
      ),
    ...sticker_items.map(({ name }) => `[Sticker: ${name}]`),
  );
}

/** A message in Components V2 has no content: https://discord.com/developers/docs/components/reference#text-display */
function textsOfComponent(component: APIMessageComponent): string[] {
  if (component.type === ComponentType.TextDisplay) return [component.content];
  return "components" in component ? component.components.flatMap(textsOfComponent) : [];
}

/** Bots and webhooks, such as those that send alerts, often put all their words in an embed. */
function embedsOf({ embeds = [] }: Partial<Pick<APIMessage, "embeds">>): string[] {
  return embeds.map(({ author, title, url, description, fields = [], footer }) =>
    lines(author?.name, title, url, description, ...fields.map(({ name, value }) => `${name}: ${value}`), footer?.text),
  );
}

export function lines(...parts: (string | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}
