import { type APIUser, ChannelType, MessageType } from "discord-api-types/v10";
import { postMessage } from "./messages.ts";
import type { Thread } from "./model.ts";
import type { World } from "./world.ts";

/** The system message in the parent. Private threads and forum posts have none. */
export function postThreadCreated(world: World, thread: Thread): void {
  if (thread.data.type === ChannelType.PrivateThread || thread.parent.data.type === ChannelType.GuildForum) return;
  postMessage(world, thread.parent, {
    author: world.user(thread.data.owner_id),
    content: thread.data.name,
    fields: {
      type: MessageType.ThreadCreated,
      message_reference: { channel_id: thread.data.id, guild_id: thread.guild.id },
    },
  });
}

export function postThreadRenamed(world: World, thread: Thread, author: APIUser): void {
  postMessage(world, thread, { author, content: thread.data.name, fields: { type: MessageType.ChannelNameChange } });
}
