import { defineAction } from "../../src/discord/interactions/command.ts";
import { findSchedule, idOption, titleOfSchedule } from "./target.ts";

export const pause = defineAction({
  name: "pause",
  description: "Keep a schedule from firing until it is resumed",
  isPublic: true,
  options: { id: idOption(({ paused }) => !paused) },
  async run(context, { id }) {
    const schedule = await context.bot.scheduler.pause(findSchedule(context, id).id);
    return `Paused the schedule ${titleOfSchedule(schedule)}. \`/schedule resume\` starts it again.`;
  },
});
