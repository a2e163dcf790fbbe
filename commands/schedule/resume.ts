import { defineAction } from "../../src/discord/interactions/command.ts";
import { describeSchedule } from "./list.ts";
import { findSchedule, idOption } from "./target.ts";

export const resume = defineAction({
  name: "resume",
  description: "Let a paused schedule fire again, from its next time on",
  isPublic: true,
  options: { id: idOption(({ paused }) => paused === true) },
  async run(context, { id }) {
    return `Resumed ${describeSchedule(await context.bot.scheduler.resume(findSchedule(context, id).id))}`;
  },
});
