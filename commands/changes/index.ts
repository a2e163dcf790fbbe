import { Refusal } from "../../src/base/errors.ts";
import { CHANGES } from "../../src/changes/contract.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { stopSession } from "../../src/sessions/stop.ts";
import { diffReply } from "../worktrees/diff.ts";
import { askToDiscard, discard, discardNow } from "./discard.ts";
import { redo, takeStep, undo } from "./steps.ts";

/** The card's buttons, and those of the question before a discard. */
const change = sessionButton(async (context, session, _, action, tree) => {
  const { key } = session;
  const worker = context.bot.sessions.workerOf(session, CHANGES);
  switch (action) {
    case "diff":
      return { reply: diffReply(context, await worker.diff({ key })) };
    case "undo":
    case "redo":
      await takeStep(context, session, action, tree);
      return { leavesMessage: true };
    case "check":
      await worker.check({ key });
      return { leavesMessage: true };
    case "stop":
      if ((await stopSession(context, session)) === 0)
        throw new Refusal(
          "No check of this session is running. One that another session began is stopped in its thread.",
        );
      return { leavesMessage: true };
    case "discard":
      return { reply: await askToDiscard(context, session) };
    case "confirm":
      return { content: await discardNow(context, session) };
    default:
      return { content: "Kept." };
  }
});

export const frontFeature = (): FrontFeature => ({
  commands: [undo, redo, discard],
  components: { change: { ...change, movesMessage: true } },
});
