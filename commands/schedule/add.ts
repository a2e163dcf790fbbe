import { Refusal } from "../../src/base/errors.ts";
import { idFrom } from "../../src/base/ids.ts";
import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import type { Scheduler } from "../../src/features/schedules/scheduler.ts";
import { parseTimezone, parseWhen } from "../../src/features/schedules/when.ts";
import { checkSpawn } from "../../src/sessions/spawn.ts";
import { suggestions } from "../options.ts";
import { describeSchedule } from "./list.ts";

export const add = (scheduler: Scheduler): Action =>
  defineAction({
    name: "add",
    description: "Run a task later, or again and again. In a bound thread, its session does it",
    does: "schedule.add",
    isPublic: true,
    options: {
      task: { type: "string", description: "What the agent is to do", required: true },
      when: {
        type: "string",
        description: "A delay such as 30m, or a cron expression such as 0 9 * * 1-5",
        required: true,
      },
      timezone: {
        type: "string",
        description: "For the cron expression (default UTC)",
        suggest: async () => suggestions(["UTC", ...Intl.supportedValuesOf("timeZone")]),
      },
    },
    async run(context, { task, when, timezone: typedZone }) {
      const { bot, member, place, cause } = context;
      const timezone = parseTimezone(typedZone || undefined);
      const firing = await parseWhen(when, timezone, bot.clock.now());
      if (!task) throw new Refusal("The task is empty. Say what the agent is to do.");
      const sessionKey = bot.bindings.at(place.channelId)?.sessionKey;
      // Refuse now what would refuse every firing.
      if (!sessionKey) await checkSpawn(context, { task });
      const schedule = {
        id: idFrom(cause).slice(0, 8),
        task,
        timezone,
        place,
        sessionKey,
        creator: { id: member.id, name: member.name },
        ...firing,
      };
      await scheduler.add(schedule);
      return `Scheduled ${describeSchedule(schedule)}`;
    },
  });
