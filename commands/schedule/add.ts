import { Refusal } from "../../src/base/errors.ts";
import { idFrom } from "../../src/base/ids.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { spawnRequestFor } from "../../src/discord/spawning.ts";
import { parseTimezone, parseWhen } from "../../src/schedules/when.ts";
import { suggestions } from "../options.ts";
import { describeSchedule } from "./list.ts";

export const add = defineAction({
  name: "add",
  description: "Run a task later, or again and again. In a bound thread, its session does it",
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
  async run({ bot, member, place, cause }, { task, when, timezone: typedZone }) {
    const timezone = parseTimezone(typedZone || undefined);
    const firing = await parseWhen(when, timezone, bot.clock.now());
    if (!task) throw new Refusal("The task is empty. Say what the agent is to do.");
    const sessionKey = bot.bindings.at(place.channelId)?.sessionKey;
    if (!sessionKey) {
      // What would refuse every firing is better heard now.
      const request = await spawnRequestFor(bot, { person: member, place, cause }, { task });
      await bot.fleet.place((worker) => worker.checkSpawn(request));
    }
    const schedule = {
      id: idFrom(cause).slice(0, 8),
      task,
      timezone,
      place,
      sessionKey,
      creator: { id: member.id, name: member.name },
      ...firing,
    };
    await bot.scheduler.add(schedule);
    return `Scheduled ${describeSchedule(schedule)}`;
  },
});
