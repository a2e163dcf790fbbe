import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { Refusal } from "../../src/errors.ts";
import { quote, unquote } from "../../src/text.ts";

export const remove = defineAction({
  name: "remove",
  description: "Remove a schedule",
  isPublic: true,
  options: {
    id: {
      type: "string",
      description: "From /schedule list",
      required: true,
      suggest: async ({ bot, place, member }) =>
        bot.scheduler.reachableFrom(place, member.id).map(({ id, task }) => ({ name: `${id} · ${task}`, value: id })),
    },
  },
  async run({ bot, place, member }, values) {
    const schedule = bot.scheduler
      .reachableFrom(place, member.id)
      .find(({ id }) => id === unquote(values.id).toLowerCase());
    if (!schedule)
      throw new Refusal(`There is no schedule ${quote(values.id, 40)} here. \`/schedule list\` shows the ids.`);
    await bot.scheduler.remove(schedule.id);
    return `Removed the schedule ${quote(schedule.id)} **${plain(schedule.task, 80)}**.`;
  },
});
