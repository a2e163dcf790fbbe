import { Refusal } from "../../src/base/errors.ts";
import { CHANGES } from "../../src/changes/contract.ts";
import { discardNeeds } from "../../src/changes/discard-session.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { stopSession } from "../../src/sessions/stop.ts";
import { diffReply } from "../worktrees/diff.ts";
import { askToDiscard, discard, discardNow } from "./discard.ts";
import { redo, stepButton, undo } from "./steps.ts";

/** The card's buttons, and those of the question before a discard. */
const acts: Record<string, Component> = {
  diff: sessionButton({
    does: "task.diff",
    movesMessage: true,
    async run(context, _interaction, _details, session) {
      const diff = await context.bot.sessions.workerOf(session, CHANGES).diff({ key: session.key });
      return { reply: diffReply(context, diff) };
    },
  }),
  undo: stepButton("undo"),
  redo: stepButton("redo"),
  check: sessionButton({
    does: "task.check",
    movesMessage: true,
    async run({ bot }, _interaction, _details, session) {
      await bot.sessions.workerOf(session, CHANGES).check({ key: session.key });
      return { leavesMessage: true };
    },
  }),
  stop: sessionButton({
    does: "task.stop-check",
    movesMessage: true,
    async run(context, _interaction, _details, session) {
      if ((await stopSession(context, session)) > 0) return { leavesMessage: true };
      throw new Refusal(
        "No check of this session is running. One that another session began is stopped in its thread.",
      );
    },
  }),
  discard: sessionButton({
    does: "task.discard",
    movesMessage: true,
    needs: discardNeeds,
    run: async (context, _interaction, _details, session) => ({ reply: await askToDiscard(context, session) }),
  }),
  confirm: sessionButton({
    does: "task.discard",
    movesMessage: true,
    needs: discardNeeds,
    run: async (context, _interaction, _details, session) => ({ content: await discardNow(context, session) }),
  }),
  keep: { does: "session.view", run: async () => ({ content: "Kept." }) },
};

export const frontFeature = (): FrontFeature => ({
  commands: [undo, redo, discard],
  components: { change: { index: 1, acts } },
});
