import { HOUR } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import type { Config } from "../../config/schema.ts";
import type { TimerName, Timers } from "../../domain/binding.ts";
import type { Place } from "../../domain/place.ts";

export type TimerScope = "thread" | "channel" | "server";

export interface TimerValue {
  ms: number;
  source: TimerScope | "config";
}

/** The id that a channel's or a server's defaults are stored under. */
export function defaultsIdOf(scope: "channel" | "server", place: Place): string {
  // A server's first channel can have the server's own id.
  return scope === "channel" ? `channel/${place.parentId ?? place.channelId}` : `server/${place.guildId}`;
}

/** The nearest setting wins. */
export function resolveTimer(config: Config, name: TimerName, levels: Partial<Record<TimerScope, Timers>>): TimerValue {
  for (const source of ["thread", "channel", "server"] as const) {
    const ms = levels[source]?.[name];
    if (ms !== undefined) return { ms, source };
  }
  const { idleHours, maxAgeHours } = config.channels.discord.threadBindings;
  return { ms: Math.ceil((name === "idle" ? idleHours : maxAgeHours) * HOUR), source: "config" };
}

export function formatTimer(ms: number): string {
  return ms === 0 ? "off" : formatDuration(ms);
}
