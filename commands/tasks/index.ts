import { Refusal } from "../../src/base/errors.ts";
import { KeyedMutex } from "../../src/base/keyed-mutex.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { focusSession } from "../../src/sessions/focus.ts";
import { focusNeeds, taskNeed } from "../../src/sessions/ownership.ts";
import { stopSession } from "../../src/sessions/stop.ts";
import { EARLIER_CHANGE } from "../../src/tasks/chains/card.ts";
import { discardNeeds, discardSession, operationRequestOf } from "../../src/tasks/changes/discard-session.ts";
import { FIX_BASE } from "../../src/tasks/checks/base-fix.ts";
import { TRY_AGAIN } from "../../src/tasks/checks/set-up.ts";
import { TASK_ENDINGS, TASKS } from "../../src/tasks/contract.ts";
import { CONTINUE_WITH } from "../../src/tasks/handover/offer.ts";
import { FIX_MERGE, REVERT } from "../../src/tasks/reverts/contract.ts";
import { diffButton, diffPageButton } from "../worktrees/diff-buttons.ts";
import { continueWith } from "./continue-with.ts";
import { askToDiscard, discard, discardNow } from "./discard.ts";
import { fixBaseButton } from "./fix-base.ts";
import { plan } from "./plan.ts";
import { fixMergeButton, revertButton } from "./revert.ts";
import { shipCommand, shipComponent } from "./ship.ts";
import { redo, stepButton, undo } from "./steps.ts";
import { tryAgain } from "./try-again.ts";

/** The card's buttons, and those of the question before a discard. */
const acts: Record<string, Component> = {
  diff: diffButton,
  page: diffPageButton,
  undo: stepButton("undo"),
  redo: stepButton("redo"),
  check: sessionButton({
    does: "task.check",
    movesMessage: true,
    async run({ bot }, _interaction, _details, session) {
      await bot.sessions.workerOf(session, TASKS).check({ key: session.key });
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
  restore: sessionButton({
    does: "task.restore",
    movesMessage: true,
    needs: async (context, session) => [
      await taskNeed(context.bot, "task.restore", session),
      ...(await focusNeeds(context, session)),
    ],
    async run(context, _interaction, _details, session) {
      await context.bot.sessions.workerOf(session, TASKS).restore(operationRequestOf(context, session));
      await focusSession(context, session);
      return { leavesMessage: true };
    },
  }),
  keep: { does: "session.view", run: async () => ({ content: "Kept." }) },
};

const update = sessionButton({
  does: "task.update",
  movesMessage: true,
  needs: async ({ bot }, session) => [await taskNeed(bot, "task.update", session)],
  async run(context, _interaction, _details, session) {
    await context.bot.sessions.workerOf(session, TASKS).update(operationRequestOf(context, session));
    return { leavesMessage: true };
  },
});

const earlierChange = sessionButton({
  does: "task.leave-chain",
  movesMessage: true,
  needs: async ({ bot }, session) => [await taskNeed(bot, "task.leave-chain", session)],
  async run(context, _interaction, details, session) {
    const earlierChange = details.includes("keep") ? "keep" : "drop";
    await context.bot.sessions
      .workerOf(session, TASKS)
      .update({ ...operationRequestOf(context, session), earlierChange });
    return { leavesMessage: true };
  },
});

export function frontFeature(bot: Bot): FrontFeature {
  const endings = TASK_ENDINGS.servedBy({
    async end({ id: cause, sessionKey, by, place }) {
      // Their right to it was checked when they asked, which may have been before a restart.
      const asker = { bot, member: { ...by, roles: [], managesServer: false }, place, cause, askedAt: bot.clock.now() };
      const session = await bot.sessions.records.find(sessionKey);
      if (session) await discardSession(asker, session);
    },
  });
  const baseFixes = new KeyedMutex();
  return {
    commands: [plan, undo, redo, discard, shipCommand],
    components: {
      change: { index: 1, acts },
      ship: shipComponent,
      "update-base": update,
      [CONTINUE_WITH]: continueWith,
      [EARLIER_CHANGE]: earlierChange,
      [TRY_AGAIN]: tryAgain,
      [FIX_BASE]: fixBaseButton(baseFixes),
      [FIX_MERGE]: fixMergeButton(baseFixes),
      [REVERT]: revertButton(),
    },
    contracts: [endings],
  };
}
