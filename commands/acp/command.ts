import { Refusal } from "../../src/base/errors.ts";
import { quote, unquote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { sendMessage } from "../../src/sessions/send.ts";
import { paged } from "../wording.ts";
import { acpTarget, inspect } from "./target.ts";

const PAGE_ROWS = 15;

export const command = defineAction({
  name: "command",
  description: "Run one of the coding agent's own slash commands",
  does: "agent.command",
  isReadOnly: "name",
  isPublic: true,
  options: {
    name: {
      type: "string",
      description: "The command. Without one, lists them",
      async suggest(context) {
        const { commands } = await inspect(context, await acpTarget(context), false);
        return commands.map(({ value, description }) => ({
          value,
          name: [`/${value}`, description].filter(Boolean).join(" · "),
        }));
      },
    },
    input: { type: "string", description: "What follows the command" },
  },
  subject: (context) => acpTarget(context),
  async run(context, { name, input }, session) {
    const { commands } = await inspect(context, session, true);
    const lines = commands.map(({ value, description }) => `- ${quote(`/${value}`)} ${plain(description ?? "", 70)}`);
    if (commands.length === 0) throw new Refusal("This agent offers no commands.");
    if (!name) return paged(context, lines, PAGE_ROWS, { above: ["The agent's commands:"] });
    const wanted = unquote(name).replace(/^\//, "").toLowerCase();
    const found = commands.find(({ value }) => value.toLowerCase() === wanted);
    if (!found) {
      const advice =
        lines.length > PAGE_ROWS
          ? "`/acp command` with no name lists them."
          : `The agent's commands:\n${lines.join("\n")}`;
      throw new Refusal(`There is no command ${quote(name, 60)}. ${advice}`);
    }
    const text = `/${found.value} ${input ?? ""}`.trim();
    await sendMessage(context, session, { text, verbatim: true });
    return `Sent ${quote(text)}.`;
  },
});
