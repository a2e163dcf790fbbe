import { quote } from "../../src/base/text.ts";
import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import type { Schedule } from "../../src/domain/schedule.ts";
import type { Scheduler } from "../../src/features/schedules/scheduler.ts";
import { paged } from "../wording.ts";
import { titleOfSchedule } from "./target.ts";

export function describeSchedule(schedule: Schedule): string {
  const { cron, timezone, nextAt, creator, problem, sessionKey, place, paused } = schedule;
  const where = sessionKey && place.guildId && `in <#${place.channelId}>`;
  const rhythm = cron ? `${quote(cron)} in ${quote(timezone)}` : "once";
  const state = paused ? "**paused**" : `next ${timestamp(nextAt, "f")} (${timestamp(nextAt)})`;
  return [
    titleOfSchedule(schedule),
    quiet(rhythm, state, `by <@${creator.id}>`, where),
    ...(problem ? [quiet(`Last time, it did not run. ${problem}`)] : []),
  ].join("\n");
}

export const list = (scheduler: Scheduler): Action =>
  defineAction({
    name: "list",
    description: "Show the schedules of this channel, and your own",
    does: "schedule.list",
    isReadOnly: true,
    async run(context) {
      const { place, member } = context;
      const schedules = scheduler.reachableFrom(place, member.id);
      if (schedules.length === 0) return "No schedules here. Make one with `/schedule add`.";
      return paged(context, schedules.map(describeSchedule), 8);
    },
  });
