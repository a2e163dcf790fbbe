import { defineAction } from "../../src/discord/interactions/command.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import type { Schedule } from "../../src/schedules/schedule.ts";
import { quote } from "../../src/text.ts";
import { titleOfSchedule } from "./target.ts";

export function describeSchedule(schedule: Schedule): string {
  const { cron, timezone, nextAt, creator, problem, sessionKey, place, paused } = schedule;
  const where = sessionKey && place.guildId && `in <#${place.channelId}>`;
  const rhythm = cron ? `${quote(cron)} in ${quote(timezone)}` : "once";
  const state = paused ? "**paused**" : `next ${timestamp(nextAt, "f")} (${timestamp(nextAt)})`;
  return [
    titleOfSchedule(schedule),
    quiet(rhythm, state, `by <@${creator.id}>`, where),
    ...(problem ? [quiet(`Its last firing did not run. ${problem}`)] : []),
  ].join("\n");
}

export const list = defineAction({
  name: "list",
  description: "Show the schedules of this channel, and your own",
  async run({ bot, place, member }) {
    const schedules = bot.scheduler.reachableFrom(place, member.id);
    return schedules.map(describeSchedule).join("\n") || "No schedules here. Make one with `/schedule add`.";
  },
});
