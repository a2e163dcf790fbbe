import { Refusal } from "../../src/base/errors.ts";
import { quote, unquote } from "../../src/base/text.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import type { Schedule } from "../../src/domain/schedule.ts";
import type { Scheduler } from "../../src/features/schedules/scheduler.ts";

/** The `id` option, which suggests the schedules that `fits`. */
export function idOption(scheduler: Scheduler, fits: (schedule: Schedule) => boolean = () => true) {
  return {
    type: "string",
    description: "From /schedule list",
    required: true,
    suggest: async ({ place, member }: Context) =>
      scheduler
        .reachableFrom(place, member.id)
        .filter(fits)
        .map(({ id, task }) => ({ name: `${id} · ${task}`, value: id })),
  } as const;
}

export function findSchedule(scheduler: Scheduler, { place, member }: Context, typed: string): Schedule {
  const schedule = scheduler.reachableFrom(place, member.id).find(({ id }) => id === unquote(typed).toLowerCase());
  if (!schedule) throw new Refusal(`There is no schedule ${quote(typed, 40)} here. \`/schedule list\` shows the ids.`);
  return schedule;
}

export function titleOfSchedule({ id, task }: Schedule): string {
  return `${quote(id)} **${plain(task, 80)}**`;
}
