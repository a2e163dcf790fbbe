import { type APIMessage, GatewayDispatchEvents as Event, MessageFlags } from "discord-api-types/v10";
import { MAX_FILE_BYTES, storedFile, upload } from "./attachments.ts";
import { invalidField, refusal } from "./errors.ts";
import { applyMentions } from "./mentions.ts";
import { announceMessage, hasFlag, type NewMessage } from "./messages.ts";
import type { Channel, FileInput, StoredFile, StoredMessage } from "./model.ts";
import { checkLayout } from "./schemas/components.ts";
import type { AllowedMentions, MessageBody } from "./schemas/message.ts";
import type { World } from "./world.ts";

/** What the bot asked to send, or to change a message into. */
export interface Submission {
  body: MessageBody;
  files: StoredFile[];
  defaultMentions: AllowedMentions;
}

const SETTABLE_FLAGS = MessageFlags.SuppressEmbeds | MessageFlags.SuppressNotifications | MessageFlags.IsComponentsV2;

type Visible = Required<Pick<APIMessage, "content" | "embeds" | "components" | "flags">>;

function check(message: Visible, files: FileInput[]): void {
  if (files.length > 10) throw refusal("tooManyFiles");
  if (files.some(({ data }) => data.length > MAX_FILE_BYTES)) throw refusal("tooLarge");
  const hasText = message.content !== "" || message.embeds.length > 0;
  if (!hasText && message.components.length === 0 && files.length === 0) throw refusal("emptyMessage");
  const isV2 = hasFlag(message, MessageFlags.IsComponentsV2);
  if (isV2 && hasText) throw invalidField("content", "Cannot be used with the IS_COMPONENTS_V2 flag");
  checkLayout(message.components, isV2);
}

/** Checks a new message of the bot's, and gives it ready to post. */
export function draftMessage(world: World, submission: Submission, fields: Partial<APIMessage> = {}): NewMessage {
  const { body, files, defaultMentions } = submission;
  const visible: Visible = {
    content: body.content?.trim() ?? "",
    embeds: body.embeds ?? [],
    components: body.components ?? [],
    flags: ((body.flags ?? 0) & SETTABLE_FLAGS) | (fields.flags ?? 0),
  };
  check(visible, files);
  return {
    author: world.bot,
    content: visible.content,
    files,
    mentions: body.allowed_mentions ?? defaultMentions,
    fields: { ...fields, ...visible },
  };
}

/** A field that is left out stays, and null clears it. */
export function editMessage(world: World, channel: Channel, message: StoredMessage, submission: Submission): void {
  const { body, files, defaultMentions } = submission;
  const oldFlags = message.flags ?? 0;
  const changeable = body.flags === undefined ? 0 : MessageFlags.SuppressEmbeds;
  const visible: Visible = {
    content: body.content === undefined ? message.content : (body.content?.trim() ?? ""),
    embeds: body.embeds === undefined ? message.embeds : (body.embeds ?? []),
    components: (body.components === undefined ? message.components : body.components) ?? [],
    flags:
      (oldFlags & ~changeable & ~MessageFlags.Loading) |
      ((body.flags ?? 0) & (MessageFlags.SuppressEmbeds | MessageFlags.IsComponentsV2)),
  };
  const isKept = message.attachments.map(
    ({ id }) => body.attachments === undefined || body.attachments?.some((kept) => String(kept.id) === id),
  );
  const allFiles = [...message.files.filter((_, index) => isKept[index]), ...files.map(storedFile)];
  check(visible, allFiles);

  for (const [index, { id }] of message.attachments.entries()) if (!isKept[index]) world.downloads.delete(id);
  message.attachments = [
    ...message.attachments.filter((_, index) => isKept[index]),
    ...files.map((file) => upload(world, channel.data.id, file)),
  ];
  Object.assign(message, visible, { files: allFiles, edited_timestamp: new Date().toISOString() });
  if (message.versions.at(-1) !== message.content) message.versions.push(message.content);
  if (body.content !== undefined) applyMentions(world, channel, message, body.allowed_mentions ?? defaultMentions);
  announceMessage(world, channel, message, Event.MessageUpdate);
  world.edits.emit(message.id);
}
