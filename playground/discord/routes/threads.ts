import {
  type APIGuildForumChannel,
  type APIMessage,
  type APIThreadChannel,
  type APIThreadList,
  ChannelFlags,
  ChannelType,
  MessageType,
  PermissionFlagsBits as Permission,
  type ThreadChannelType,
} from "discord-api-types/v10";
import { draftMessage } from "../bot-messages.ts";
import { invalidField, parseForm, refusal } from "../errors.ts";
import { requireMessage } from "../history.ts";
import { MESSAGE_MENTIONS } from "../mentions.ts";
import { messagePayload } from "../message-payload.ts";
import { postMessage, replyFields } from "../messages.ts";
import type { GuildChannel, StoredFile, Thread } from "../model.ts";
import { canView, requireCanSend, requirePermissions, requireUnarchived } from "../permissions.ts";
import type { Routes } from "../router.ts";
import { archiveQuery, type NewThreadBody, newThreadBody } from "../schemas/channel.ts";
import { postThreadCreated } from "../thread-notices.ts";
import { createThread, joinThread, threadMemberPayload, threadPayload } from "../threads.ts";
import type { World } from "../world.ts";
import { requireRoomForThread, visibleChannel } from "./access.ts";

export function threadRoutes(world: World): Routes {
  const botId = world.bot.id;

  function visibleParent(id: string): GuildChannel {
    const channel = visibleChannel(world, id);
    if (channel.kind !== "guild") throw refusal("wrongChannelType");
    return channel;
  }

  function visibleThread(id: string): Thread {
    return world.thread(visibleChannel(world, id).data.id);
  }

  function open(parent: GuildChannel, body: NewThreadBody, type: ThreadChannelType, id?: string): Thread {
    requireRoomForThread(world, parent.guild);
    const { name, auto_archive_duration: autoArchiveDuration, applied_tags: tags } = body;
    return createThread(world, parent, { id, name, type, ownerId: botId, autoArchiveDuration, tags });
  }

  function openPost(
    parent: GuildChannel,
    forum: APIGuildForumChannel,
    body: NewThreadBody,
    files: StoredFile[],
  ): APIThreadChannel & { message: APIMessage } {
    requirePermissions(parent, botId, Permission.SendMessages | (files.length > 0 ? Permission.AttachFiles : 0n));
    if (!body.message) throw invalidField("message", "This field is required", "BASE_TYPE_REQUIRED");
    const tags = forum.available_tags.filter(({ id }) => body.applied_tags?.includes(id));
    if ((forum.flags ?? 0) & ChannelFlags.RequireTag && tags.length === 0) throw refusal("tagRequired");
    const id = world.nextId();
    const draft = draftMessage(world, { body: body.message, files, defaultMentions: MESSAGE_MENTIONS }, { id });
    const thread = open(parent, body, ChannelType.PublicThread, id);
    const message = postMessage(world, thread, draft);
    return { ...threadPayload(world, thread), message: messagePayload(world, thread, message) };
  }

  function threadList(threads: Thread[]): APIThreadList {
    return {
      threads: threads.map(({ data }) => data),
      members: threads.filter(({ members }) => members.has(botId)).map((thread) => threadMemberPayload(thread, botId)),
    };
  }

  return {
    "POST /channels/:id/threads": ({ body: raw, files }, id) => {
      const parent = visibleParent(id);
      const body = parseForm(newThreadBody, raw);
      if (parent.data.type === ChannelType.GuildForum) return openPost(parent, parent.data, body, files);
      const isPrivate = (body.type ?? ChannelType.PrivateThread) === ChannelType.PrivateThread;
      if (isPrivate && parent.data.type !== ChannelType.GuildText) throw refusal("wrongChannelType");
      requirePermissions(parent, botId, isPrivate ? Permission.CreatePrivateThreads : Permission.CreatePublicThreads);
      const thread = open(parent, body, isPrivate ? ChannelType.PrivateThread : publicThreadType(parent));
      postThreadCreated(world, thread);
      return threadPayload(world, thread);
    },
    "POST /channels/:id/messages/:message/threads": ({ body }, id, messageId) => {
      const parent = visibleParent(id);
      const source = requireMessage(parent, messageId);
      requirePermissions(parent, botId, Permission.CreatePublicThreads);
      if (world.channels.has(source.id)) throw refusal("threadExists");
      const thread = open(parent, parseForm(newThreadBody, body), publicThreadType(parent), source.id);
      const { message_reference } = replyFields(parent, source);
      const fields = { type: MessageType.ThreadStarterMessage, message_reference };
      postMessage(world, thread, { author: world.bot, content: "", fields });
      return threadPayload(world, thread);
    },
    "GET /channels/:id/thread-members": (_, id) => {
      const thread = visibleThread(id);
      return [...thread.members].map((userId) => threadMemberPayload(thread, userId));
    },
    "GET /channels/:id/thread-members/:user": (_, id, userId) => {
      const thread = visibleThread(id);
      if (!thread.members.has(userId)) throw refusal("unknownMember");
      return threadMemberPayload(thread, userId);
    },
    "PUT /channels/:id/thread-members/:user": (_, id, user) => {
      const thread = visibleThread(id);
      const userId = user === "@me" ? botId : user;
      requireUnarchived(thread);
      if (userId !== botId) requireCanSend(thread, botId);
      if (!thread.guild.members.has(userId)) throw refusal("unknownMember");
      if (!canView(thread.parent, userId)) throw refusal("missingAccess");
      if (thread.members.size >= 1000) throw refusal("threadFull");
      joinThread(world, thread, userId);
    },
    "GET /guilds/:id/threads/active": (_, id) =>
      threadList([...world.guild(id).activeThreads].filter((thread) => canView(thread, botId)).reverse()),
    "GET /channels/:id/threads/archived/public": ({ query }, id) => {
      const parent = visibleParent(id);
      requirePermissions(parent, botId, Permission.ReadMessageHistory);
      const { limit, before } = parseForm(archiveQuery, query);
      const page = archivedBefore(parent, before, limit + 1);
      return { ...threadList(page.slice(0, limit)), has_more: page.length > limit };
    },
  };
}

export function publicThreadType({ data }: GuildChannel): ThreadChannelType {
  return data.type === ChannelType.GuildAnnouncement ? ChannelType.AnnouncementThread : ChannelType.PublicThread;
}

/** Public threads, the latest archived first. */
function archivedBefore(parent: GuildChannel, before: string | undefined, count: number): Thread[] {
  const end = before ? microseconds(before) : Number.POSITIVE_INFINITY;
  const page: Thread[] = [];
  for (const thread of [...parent.archivedThreads].reverse()) {
    if (thread.data.type === ChannelType.PrivateThread) continue;
    if (microseconds(thread.data.thread_metadata.archive_timestamp) < end && page.push(thread) === count) break;
  }
  return page;
}

function microseconds(timestamp: string): number {
  return Date.parse(timestamp) * 1000 + Number(/\.\d{3}(\d{3})/.exec(timestamp)?.[1] ?? 0);
}
