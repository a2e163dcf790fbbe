import type { Bot } from "../../src/discord/bot.ts";
import type { Context } from "../../src/discord/interactions/command.ts";

/** Gives its share of each page of `/usage`. */
export type UsageSection = (context: Context) => Promise<string[]>;

const byBot = new WeakMap<Bot, UsageSection[]>();

export const moreSectionsOf = (bot: Bot): UsageSection[] => byBot.get(bot) ?? [];

/** Call it while the feature is being made. */
export function extendUsage(bot: Bot, section: UsageSection): void {
  byBot.set(bot, [...moreSectionsOf(bot), section]);
}
