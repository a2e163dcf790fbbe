import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import type { Scheduler } from "../../src/features/schedules/scheduler.ts";
import { findSchedule, idOption, titleOfSchedule } from "./target.ts";

export const pause = (scheduler: Scheduler): Action =>
  defineAction({
    name: "pause",
    description: "Keep a schedule from firing until it is resumed",
    does: "schedule.pause",
    actsOnChoice: true,
    isPublic: true,
    options: { id: idOption(scheduler, ({ paused }) => !paused) },
    subject: async (context, { id }) => findSchedule(scheduler, context, id),
    async run(_context, _values, { id }) {
      const schedule = await scheduler.pause(id);
      return `Paused the schedule ${titleOfSchedule(schedule)}. \`/schedule resume\` starts it again.`;
    },
  });
