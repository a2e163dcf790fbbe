import { type APIMessage, type APIReaction, PermissionFlagsBits as Permission } from "discord-api-types/v10";
import { draftMessage, editMessage } from "../bot-messages.ts";
import { invalidField, parseForm, refusal } from "../errors.ts";
import { findMessage, historyPage, requireMessage } from "../history.ts";
import { MESSAGE_MENTIONS } from "../mentions.ts";
import { messagePayload } from "../message-payload.ts";
import { deleteMessage, isSystemMessage, postMessage, replyFields } from "../messages.ts";
import type { Channel, StoredMessage } from "../model.ts";
import { can, requireCanSend, requirePermissions, requireUnarchived, requireUnlocked } from "../permissions.ts";
import type { ApiRequest, Routes } from "../router.ts";
import { type ChannelMessageBody, channelMessageBody, historyQuery, messageBody } from "../schemas/message.ts";
import type { World } from "../world.ts";
import { requireRoomForThread, visibleChannel } from "./access.ts";

const UNICODE_EMOJI = /^(?:\p{Extended_Pictographic}|\p{Regional_Indicator}|[#*\d]\uFE0F?\u20E3)/u;

export function messageRoutes(world: World): Routes {
  const botId = world.bot.id;

  function react(id: string, messageId: string, emoji: string, added: boolean): void {
    const channel = visibleChannel(world, id);
    const message = requireMessage(channel, messageId);
    requireUnarchived(channel);
    requireUnlocked(channel, botId);
    if (added) requirePermissions(channel, botId, Permission.AddReactions | Permission.ReadMessageHistory);
    if (!UNICODE_EMOJI.test(emoji)) throw refusal("unknownEmoji");
    const others = message.reactions?.filter((reaction) => reaction.emoji.name !== emoji) ?? [];
    message.reactions = added ? [...others, ownReaction(emoji)] : others;
    world.changed(channel);
  }

  return {
    "POST /channels/:id/messages": (request, id) => {
      const channel = visibleChannel(world, id);
      const message = send(world, channel, request);
      return { ...messagePayload(world, world.channel(message.channel_id), message), nonce: message.nonce };
    },
    "GET /channels/:id/messages": ({ query }, id) => {
      const channel = visibleChannel(world, id);
      const page = historyPage(channel, parseForm(historyQuery, query));
      if (!can(channel, botId, Permission.ReadMessageHistory)) return [];
      return page.map((message) => messagePayload(world, channel, message));
    },
    "GET /channels/:id/messages/:message": (_, id, messageId) => {
      const channel = visibleChannel(world, id);
      if (!can(channel, botId, Permission.ReadMessageHistory)) throw refusal("missingAccess");
      return messagePayload(world, channel, requireMessage(channel, messageId));
    },
    "PATCH /channels/:id/messages/:message": ({ body, files }, id, messageId) => {
      const channel = visibleChannel(world, id);
      const message = requireMessage(channel, messageId);
      if (message.author.id !== botId) throw refusal("notTheAuthor");
      if (isSystemMessage(message)) throw refusal("systemMessage");
      requireUnlocked(channel, botId);
      requireUnarchived(channel);
      if (files.length > 0) requirePermissions(channel, botId, Permission.AttachFiles);
      const submission = { body: parseForm(messageBody, body), files, defaultMentions: MESSAGE_MENTIONS };
      editMessage(world, channel, message, submission);
      return messagePayload(world, channel, message);
    },
    "DELETE /channels/:id/messages/:message": (_, id, messageId) => {
      const channel = visibleChannel(world, id);
      const message = requireMessage(channel, messageId);
      if (message.author.id !== botId) requirePermissions(channel, botId, Permission.ManageMessages);
      deleteMessage(world, channel, message);
    },
    "PUT /channels/:id/messages/:message/reactions/:emoji/@me": (_, id, messageId, emoji) =>
      react(id, messageId, emoji, true),
    "DELETE /channels/:id/messages/:message/reactions/:emoji/@me": (_, id, messageId, emoji) =>
      react(id, messageId, emoji, false),
  };
}

function send(world: World, channel: Channel, { body: raw, files }: ApiRequest): StoredMessage {
  const body = parseForm(channelMessageBody, raw);
  requireCanSend(channel, world.bot.id);
  if (files.length > 0) requirePermissions(channel, world.bot.id, Permission.AttachFiles);
  if (body.embeds?.length) requirePermissions(channel, world.bot.id, Permission.EmbedLinks);

  // A nonce belongs to its author, not to a channel.
  const nonce = body.nonce ?? undefined;
  forgetOldNonces(world);
  const original = nonce === undefined ? undefined : world.nonces.get(String(nonce));
  if (original && body.enforce_nonce) return original.message;

  const fields = { nonce, ...referenceFields(world, channel, body) };
  const draft = draftMessage(world, { body, files, defaultMentions: MESSAGE_MENTIONS }, fields);
  if (channel.kind === "thread" && channel.data.thread_metadata.archived) requireRoomForThread(world, channel.guild);
  const message = postMessage(world, channel, draft);
  if (nonce !== undefined && !original) {
    world.nonces.set(String(nonce), { message, expiresAt: Date.now() + world.options.nonceWindowMs });
  }
  return message;
}

function forgetOldNonces({ nonces }: World): void {
  for (const [nonce, { expiresAt }] of nonces) {
    if (expiresAt > Date.now()) return;
    nonces.delete(nonce);
  }
}

function referenceFields(world: World, channel: Channel, body: ChannelMessageBody): Partial<APIMessage> {
  const reference = body.message_reference;
  if (!reference) return {};
  if (!can(channel, world.bot.id, Permission.ReadMessageHistory)) throw refusal("replyWithoutHistory");
  const target = findMessage(channel, reference.message_id);
  if (!target) {
    if (reference.fail_if_not_exists === false) return {};
    throw invalidField("message_reference", "Unknown message", "MESSAGE_REFERENCE_UNKNOWN_MESSAGE");
  }
  if (isSystemMessage(target)) throw invalidField("message_reference", "Cannot reply to a system message");
  return replyFields(channel, target);
}

function ownReaction(name: string): APIReaction {
  return {
    emoji: { id: null, name },
    count: 1,
    count_details: { normal: 1, burst: 0 },
    me: true,
    me_burst: false,
    burst_colors: [],
  };
}
