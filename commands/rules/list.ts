import { quote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import { paged } from "../wording.ts";
import { type ListedRule, reachableRules } from "./reach.ts";

function describeRule({ id, heading, folder, by, at }: ListedRule): string {
  return `${heading}\n${quiet(quote(id), folder && `in ${quote(folder, 100)}`, `by <@${by.id}>`, timestamp(at))}`;
}

function describeSetting(key: string, entries: string[]): string[] {
  return entries.length > 0 ? [quiet(`\`tools.exec.${key}\`: ${quote(entries.join(", "))}`)] : [];
}

export const list = defineAction({
  name: "list",
  description: "Show the commands and hosts that are always allowed, and who allowed them",
  does: "rule.list",
  isReadOnly: true,
  async run(context) {
    const rules = (await reachableRules(context)).map(describeRule);
    const { allow, alwaysAsk } = context.bot.settings.config.tools.exec;
    const lines = rules.length > 0 ? rules : ["No rules here. **Always allow** on an approval makes one."];
    return paged(
      context,
      [...lines, ...describeSetting("allow", allow), ...describeSetting("alwaysAsk", alwaysAsk)],
      5,
    );
  },
});
