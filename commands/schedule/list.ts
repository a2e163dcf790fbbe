import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import type { Schedule } from "../../src/schedules/schedule.ts";
import { quote } from "../../src/text.ts";

export function describeSchedule({
  id,
  task,
  cron,
  timezone,
  nextAt,
  creator,
  problem,
  sessionKey,
  place,
}: Schedule): string {
  const where = sessionKey && place.guildId && `in <#${place.channelId}>`;
  const rhythm = cron ? `${quote(cron)} in ${quote(timezone)}` : "once";
  return [
    `${quote(id)} **${plain(task, 80)}**`,
    quiet(rhythm, `next ${timestamp(nextAt, "f")} (${timestamp(nextAt)})`, `by <@${creator.id}>`, where),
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
