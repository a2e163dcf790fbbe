import { Refusal } from "../../src/base/errors.ts";
import { quote, unquote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { reachableRules, shortIdOf } from "./reach.ts";

export const remove = defineAction({
  name: "remove",
  description: "Take back an allowed command or host",
  does: "rule.remove",
  actsOnChoice: true,
  options: {
    id: {
      type: "string",
      description: "From /rules list",
      required: true,
      suggest: async (context) =>
        (await reachableRules(context)).map((rule) => ({
          name: `${shortIdOf(rule)} · ${rule.command}`,
          value: shortIdOf(rule),
        })),
    },
  },
  async subject(context, { id }) {
    const rule = (await reachableRules(context)).find((each) => shortIdOf(each) === unquote(id).toLowerCase());
    if (!rule) throw new Refusal(`There is no rule ${quote(id, 40)} here. \`/rules list\` shows the ids.`);
    return rule;
  },
  async run({ bot }, _, rule) {
    await bot.store.rules.remove(rule.id);
    return `Removed the rule for ${quote(rule.command, 200)}.`;
  },
});
