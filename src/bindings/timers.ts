import type { Config } from "../config/schema.ts";
import type { Place } from "../sessions/place.ts";
import { HOUR } from "../time/clock.ts";
import { formatDuration } from "../time/durations.ts";

export type TimerName = "idle" | "max-age";
export type TimerScope = "thread" | "channel" | "server";

/** In milliseconds. 0 is off, and a timer that is unset is inherited. */
export type Timers = Partial<Record<TimerName, number>>;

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
