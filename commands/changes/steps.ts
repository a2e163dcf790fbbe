import { CHANGES } from "../../src/changes/contract.ts";
import { worktreeOf } from "../../src/changes/records.ts";
import { type Context, defineAction } from "../../src/discord/interactions/command.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionHere } from "../../src/sessions/reach.ts";

export function takeStep(
  { bot, member, place, cause }: Context,
  session: Session,
  direction: "undo" | "redo",
  shownTree?: string,
): Promise<string> {
  worktreeOf(session);
  const moving = { direction, cause, by: member.name, place };
  return bot.sessions.workerOf(session, CHANGES).step({ key: session.key, moving, shownTree });
}

export const undo = defineAction({
  name: "undo",
  description: "Take back the last turn that changed files",
  usedIn: "worktree",
  run: async (context) => takeStep(context, await sessionHere(context), "undo"),
});

export const redo = defineAction({
  name: "redo",
  description: "Bring back what /undo took",
  usedIn: "worktree",
  run: async (context) => takeStep(context, await sessionHere(context), "redo"),
});
