import { ButtonStyle } from "discord.js";
import type { Reply } from "../../src/discord/interactions/command.ts";
import { buttons, customId } from "../../src/discord/view/message.ts";
import type { Task } from "../../src/domain/task.ts";
import { consentTo, warningsOf } from "../../src/domain/warnings.ts";

/** Asks before a warned change is shipped. Its button repeats `action`, with the consent as one more detail. */
export function warningQuestion(task: Task, label: string, action: [prefix: string, ...details: string[]]): Reply {
  return {
    text: [...warningsOf(task).map((warning) => `⚠️ ${warning}`), `${label} anyway?`].join("\n"),
    components: [buttons([`${label} anyway`, customId(...action, consentTo(task)), ButtonStyle.Danger])],
  };
}
