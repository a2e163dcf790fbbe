import { PermissionFlagsBits as Permission } from "discord-api-types/v10";
import { channelPayload, deleteChannel, renameChannel } from "../channels.ts";
import { parseForm, refusal } from "../errors.ts";
import type { Thread } from "../model.ts";
import { requireCanSend, requirePermissions, requireUnarchived, requireUnlocked } from "../permissions.ts";
import type { Routes } from "../router.ts";
import { channelChanges } from "../schemas/channel.ts";
import { postThreadRenamed } from "../thread-notices.ts";
import { type ThreadChanges, updateThread } from "../threads.ts";
import type { World } from "../world.ts";
import { requireRoomForThread, visibleChannel } from "./access.ts";

export function channelRoutes(world: World): Routes {
  const botId = world.bot.id;
  return {
    "GET /channels/:id": (_, id) => channelPayload(world, visibleChannel(world, id)),
    "PATCH /channels/:id": ({ body }, id) => {
      const channel = visibleChannel(world, id);
      const changes = parseForm(channelChanges, body);
      if (channel.kind === "dm") throw refusal("wrongChannelType");
      if (channel.kind === "thread") {
        changeThread(world, channel, changes);
      } else {
        requirePermissions(channel, botId, Permission.ManageChannels);
        renameChannel(world, channel, changes.name ?? channel.data.name);
      }
      return channelPayload(world, channel);
    },
    "DELETE /channels/:id": (_, id) => {
      const channel = visibleChannel(world, id);
      if (channel.kind === "thread") requirePermissions(channel, botId, Permission.ManageThreads);
      if (channel.kind === "guild") requirePermissions(channel, botId, Permission.ManageChannels);
      deleteChannel(world, channel);
      return channel.data;
    },
    "POST /channels/:id/typing": (_, id) => {
      const channel = visibleChannel(world, id);
      requireCanSend(channel, botId);
      channel.typingCount++;
      world.changed(channel);
    },
  };
}

function changeThread(world: World, thread: Thread, changes: ThreadChanges): void {
  const botId = world.bot.id;
  const { archived, locked } = thread.data.thread_metadata;
  requireUnlocked(thread, botId);
  if (changes.archived !== false) requireUnarchived(thread);

  const locks = changes.locked !== undefined && changes.locked !== locked;
  const edits = changes.archived || changes.name || changes.auto_archive_duration || changes.applied_tags;
  if (locks || (edits && thread.data.owner_id !== botId)) requirePermissions(thread, botId, Permission.ManageThreads);
  if (archived) {
    requireCanSend(thread, botId);
    requireRoomForThread(world, thread.guild);
  }

  const oldName = thread.data.name;
  updateThread(world, thread, changes);
  if (thread.data.name !== oldName) postThreadRenamed(world, thread, world.bot);
}
