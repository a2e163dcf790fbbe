import { quote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { codeBlock } from "../../src/discord/markdown/escape.ts";
import { CODING_AGENTS } from "../../src/transport/contracts/coding-agents.ts";
import { shellWord } from "../../src/workspace/programs/shell.ts";
import { acpTarget } from "./target.ts";

const typed = (word: string): string => (/^[\w/.:@=+-]+$/.test(word) ? word : shellWord(word));

export const terminal = defineAction({
  name: "terminal",
  description: "Show the command that continues this conversation in the agent's own CLI",
  does: "agent.terminal",
  subject: (context) => acpTarget(context),
  async run(context, _, session) {
    const { settings, sessions } = context.bot;
    const command = await sessions.workerOf(session, CODING_AGENTS).leaveForTerminal({ key: session.key });
    const machine = settings.env.DATABASE_URL ? `the worker ${quote(session.worker)}` : "the bot's machine";
    return [
      `Run this on ${machine}, as the bot's user${command.isConfined ? ". It stays in the sandbox" : ""}:`,
      codeBlock(`cd ${typed(command.folder)} && ${command.words.map(typed).join(" ")}`, "sh"),
      command.variables.length > 0 &&
        `The config also sets ${command.variables.map((name) => quote(name)).join(", ")} for it.`,
      "Quit it before you write here again. The agent then knows what you did there.",
    ]
      .filter(Boolean)
      .join("\n");
  },
});
