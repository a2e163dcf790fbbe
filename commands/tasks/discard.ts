import { ButtonStyle } from "discord.js";
import { count } from "../../src/base/text.ts";
import { type Context, defineAction, type Reply } from "../../src/discord/interactions/command.ts";
import { buttons, customId } from "../../src/discord/view/message.ts";
import { KEPT_DAYS } from "../../src/domain/kept-work.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { discardNeeds, discardSession, sessionsToEnd } from "../../src/tasks/changes/discard-session.ts";
import { titleOf } from "../wording.ts";

export async function askToDiscard(context: Context, session: Session): Promise<Reply> {
  const others = (await sessionsToEnd(context, session)).filter(({ key }) => key !== session.key).length;
  const sharing = others > 0 ? ` and ${count(others, "other")} in its worktree` : "";
  const id = sessionIdOf(session.key);
  return {
    text: `Discard ${titleOf(session)}? That ends the session${sharing}, and removes the worktree and its branch. Its files are kept for ${KEPT_DAYS} days.`,
    components: [
      buttons(
        ["Discard", customId("change", id, "confirm"), ButtonStyle.Danger],
        ["Keep it", customId("change", id, "keep")],
      ),
    ],
  };
}

export async function discardNow(context: Context, session: Session): Promise<string> {
  const kept = await discardSession(context, session);
  if (!kept) return "Discarded. It held no work that was not merged.";
  return `Discarded. For ${KEPT_DAYS} days, Restore on its card brings it back.`;
}

export const discard = defineAction({
  name: "discard",
  description: "End this session and remove its worktree",
  does: "task.discard",
  usedIn: "worktree",
  subject: sessionHere,
  needs: discardNeeds,
  run: (context, _, session) => askToDiscard(context, session),
});
