import { quote } from "../../src/base/text.ts";
import type { Context, Reply } from "../../src/discord/interactions/command.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { quiet } from "../../src/discord/view/message.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { TASKS } from "../../src/tasks/contract.ts";
import { patchFiles, patchNotes } from "./diff.ts";
import { parsePosition, START, showDiffPage } from "./diff-page.ts";

/** The first page, with the patch. */
async function openDiff({ bot }: Context, session: Session, above: string[] = []): Promise<Reply> {
  const { diff, page } = await bot.sessions.workerOf(session, TASKS).diff({ key: session.key });
  if (page.files.length === 0) return [...above, `No changes on ${quote(diff.branch)}.`].join("\n");
  const { text, components } = showDiffPage(sessionIdOf(session.key), page, START);
  return { text: [...above, text, ...patchNotes(diff)].join("\n"), components, files: patchFiles(diff) };
}

export const diffButton = sessionButton({
  does: "task.diff",
  isReadOnly: true,
  movesMessage: true,
  run: async (context, _interaction, _details, session) => ({ reply: await openDiff(context, session) }),
});

/** Previous, Next and the menu of files. */
export const diffPageButton = sessionButton({
  does: "task.diff",
  isReadOnly: true,
  async run(context, interaction, [id = "", , version, target], session) {
    const position = parsePosition(interaction.isStringSelectMenu() ? interaction.values[0] : target);
    const page = await context.bot.sessions
      .workerOf(session, TASKS)
      .diffPage({ key: session.key, file: position.file });
    // In a new message, as this one has the old patch attached.
    if (page.version !== version)
      return { reply: await openDiff(context, session, [quiet("The files have changed. This is the new diff.")]) };
    const { text, components } = showDiffPage(id, page, position);
    return { content: text, components };
  },
});
