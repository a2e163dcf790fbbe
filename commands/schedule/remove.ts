import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import type { Scheduler } from "../../src/schedules/scheduler.ts";
import { findSchedule, idOption, titleOfSchedule } from "./target.ts";

export const remove = (scheduler: Scheduler): Action =>
  defineAction({
    name: "remove",
    description: "Remove a schedule",
    isPublic: true,
    options: { id: idOption(scheduler) },
    async run(context, { id }) {
      const schedule = findSchedule(scheduler, context, id);
      await scheduler.remove(schedule.id);
      return `Removed the schedule ${titleOfSchedule(schedule)}.`;
    },
  });
