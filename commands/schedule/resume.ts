import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import type { Scheduler } from "../../src/features/schedules/scheduler.ts";
import { describeSchedule } from "./list.ts";
import { findSchedule, idOption } from "./target.ts";

export const resume = (scheduler: Scheduler): Action =>
  defineAction({
    name: "resume",
    description: "Let a paused schedule fire again, from its next time on",
    does: "schedule.resume",
    actsOnChoice: true,
    isPublic: true,
    options: { id: idOption(scheduler, ({ paused }) => paused === true) },
    subject: async (context, { id }) => findSchedule(scheduler, context, id),
    async run(_context, _values, { id }) {
      return `Resumed ${describeSchedule(await scheduler.resume(id))}`;
    },
  });
