import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import type { Scheduler } from "../../src/schedules/scheduler.ts";
import { findSchedule, idOption, titleOfSchedule } from "./target.ts";

export const pause = (scheduler: Scheduler): Action =>
  defineAction({
    name: "pause",
    description: "Keep a schedule from firing until it is resumed",
    isPublic: true,
    options: { id: idOption(scheduler, ({ paused }) => !paused) },
    async run(context, { id }) {
      const schedule = await scheduler.pause(findSchedule(scheduler, context, id).id);
      return `Paused the schedule ${titleOfSchedule(schedule)}. \`/schedule resume\` starts it again.`;
    },
  });
