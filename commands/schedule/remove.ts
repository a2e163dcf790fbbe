import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import type { Scheduler } from "../../src/features/schedules/scheduler.ts";
import { findSchedule, idOption, titleOfSchedule } from "./target.ts";

export const remove = (scheduler: Scheduler): Action =>
  defineAction({
    name: "remove",
    description: "Remove a schedule",
    does: "schedule.remove",
    actsOnChoice: true,
    isPublic: true,
    options: { id: idOption(scheduler) },
    subject: async (context, { id }) => findSchedule(scheduler, context, id),
    async run(_context, _values, schedule) {
      await scheduler.remove(schedule.id);
      return `Removed the schedule ${titleOfSchedule(schedule)}.`;
    },
  });
