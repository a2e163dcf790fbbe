import { refusal } from "../errors.ts";
import type { Channel, Guild } from "../model.ts";
import { canView } from "../permissions.ts";
import type { World } from "../world.ts";

export function visibleChannel(world: World, id: string): Channel {
  const channel = world.channel(id);
  if (!canView(channel, world.bot.id)) throw refusal("missingAccess");
  return channel;
}

export function requireRoomForThread(world: World, guild: Guild): void {
  if (guild.activeThreads.size >= world.options.maxActiveThreads) throw refusal("tooManyThreads");
}
