import {
  type APIThreadChannel,
  type APIThreadMember,
  type APIThreadMetadata,
  GatewayDispatchEvents as Event,
  GatewayIntentBits as Intent,
  ThreadAutoArchiveDuration,
  type ThreadChannelType,
} from "discord-api-types/v10";
import { type GuildChannel, NO_FLAGS, type Thread } from "./model.ts";
import { canView } from "./permissions.ts";
import { timestampOf, type World } from "./world.ts";

export interface NewThread {
  name: string;
  type: ThreadChannelType;
  ownerId: string;
  /** The message it grows from, whose id it shares. */
  id?: string;
  autoArchiveDuration?: ThreadAutoArchiveDuration;
  tags?: string[];
}

export function createThread(world: World, parent: GuildChannel, options: NewThread): Thread {
  const now = new Date().toISOString();
  const thread: Thread = {
    kind: "thread",
    data: {
      id: options.id ?? world.nextId(),
      type: options.type,
      name: options.name,
      guild_id: parent.guild.id,
      parent_id: parent.data.id,
      owner_id: options.ownerId,
      applied_tags: options.tags,
      last_message_id: null,
      message_count: 0,
      member_count: 1,
      rate_limit_per_user: 0,
      flags: NO_FLAGS,
      thread_metadata: {
        archived: false,
        locked: false,
        auto_archive_duration: options.autoArchiveDuration ?? ThreadAutoArchiveDuration.ThreeDays,
        archive_timestamp: now,
        create_timestamp: now,
      },
    },
    guild: parent.guild,
    parent,
    members: new Set([options.ownerId]),
    messages: [],
    typingCount: 0,
  };
  world.channels.set(thread.data.id, thread);
  parent.threads.add(thread);
  parent.guild.activeThreads.add(thread);
  if (canView(thread, world.bot.id)) {
    const data = { ...threadPayload(world, thread), newly_created: true as const };
    world.dispatch({ name: Event.ThreadCreate, data, intent: Intent.Guilds });
  }
  world.changed(thread);
  return thread;
}

export interface ThreadChanges extends Partial<Pick<APIThreadMetadata, "archived" | "locked">> {
  name?: string;
  auto_archive_duration?: ThreadAutoArchiveDuration;
  applied_tags?: string[];
}

export function updateThread(world: World, thread: Thread, changes: ThreadChanges): void {
  const { data } = thread;
  const metadata = data.thread_metadata;
  data.name = changes.name ?? data.name;
  data.applied_tags = changes.applied_tags ?? data.applied_tags;
  metadata.locked = changes.locked ?? metadata.locked;
  metadata.auto_archive_duration = changes.auto_archive_duration ?? metadata.auto_archive_duration;
  if (changes.archived !== undefined && changes.archived !== metadata.archived) {
    metadata.archived = changes.archived;
    metadata.archive_timestamp = uniqueTimestamp(world);
    (metadata.archived ? thread.guild.activeThreads : thread.parent.archivedThreads).delete(thread);
    (metadata.archived ? thread.parent.archivedThreads : thread.guild.activeThreads).add(thread);
  }
  if (canView(thread, world.bot.id)) world.dispatch({ name: Event.ThreadUpdate, data, intent: Intent.Guilds });
  world.changed(thread);
}

/** Microseconds, like Discord's own: archived threads are paged by this value, so no two may share it. */
function uniqueTimestamp(world: World): string {
  const id = world.nextId();
  return timestampOf(id).replace("Z", `${String(BigInt(id) & 0x3fffffn).padStart(3, "0")}+00:00`);
}

export function joinThread(world: World, thread: Thread, userId: string): void {
  if (thread.members.has(userId)) return;
  thread.members.add(userId);
  thread.data.member_count = thread.members.size;
  if (userId === world.bot.id && canView(thread, userId)) {
    world.dispatch({ name: Event.ThreadCreate, data: threadPayload(world, thread), intent: Intent.Guilds });
  }
  world.changed(thread);
}

export function forgetThread(world: World, thread: Thread): void {
  world.channels.delete(thread.data.id);
  thread.parent.threads.delete(thread);
  thread.parent.archivedThreads.delete(thread);
  thread.guild.activeThreads.delete(thread);
}

export function threadMemberPayload({ data }: Thread, userId: string): APIThreadMember {
  return { id: data.id, user_id: userId, join_timestamp: timestampOf(data.id), flags: NO_FLAGS };
}

export function threadPayload(world: World, thread: Thread): APIThreadChannel {
  if (!thread.members.has(world.bot.id)) return thread.data;
  return { ...thread.data, member: threadMemberPayload(thread, world.bot.id) };
}
