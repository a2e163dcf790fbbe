import { defineAction } from "../../src/discord/interactions/command.ts";
import { findSchedule, idOption, titleOfSchedule } from "./target.ts";

export const remove = defineAction({
  name: "remove",
  description: "Remove a schedule",
  isPublic: true,
  options: { id: idOption() },
  async run(context, { id }) {
    const schedule = findSchedule(context, id);
    await context.bot.scheduler.remove(schedule.id);
    return `Removed the schedule ${titleOfSchedule(schedule)}.`;
  },
});
