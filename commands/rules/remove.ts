import { Refusal } from "../../src/base/errors.ts";
import { quote, unquote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { reachableRules } from "./reach.ts";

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
        (await reachableRules(context)).map(({ id, name }) => ({ name: `${id} · ${name}`, value: id })),
    },
  },
  async subject(context, { id }) {
    const rule = (await reachableRules(context)).find((each) => each.id === unquote(id).toLowerCase());
    if (!rule) throw new Refusal(`There is no rule ${quote(id, 40)} here. \`/rules list\` shows the ids.`);
    return rule;
  },
  run: (_context, _input, rule) => rule.remove(),
});
