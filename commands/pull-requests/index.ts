import type { MakeFrontFeature } from "../../src/discord/feature.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { isOpen } from "../../src/domain/pull-request.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { needsConsent } from "../../src/domain/warnings.ts";
import { taskNeed } from "../../src/sessions/ownership.ts";
import { PULL_REQUESTS } from "../../src/tasks/pull-requests/contract.ts";
import { findPull } from "../../src/tasks/pull-requests/records.ts";
import { findTask } from "../../src/tasks/records.ts";
import { warningQuestion } from "../tasks/warning-question.ts";

/** Merge and Resolve on the card, and Pass on. */
const acts: Record<string, Component> = {
  merge: sessionButton({
    does: "pull-request.merge",
    movesMessage: true,
    async run({ bot, member: { id, name } }, _, [, , commit = "", consent], session) {
      const task = await findTask(bot, session);
      if (task && needsConsent(task, consent))
        return { reply: warningQuestion(task, "Merge", ["pr", sessionIdOf(session.key), "merge", commit]) };
      const request = { key: session.key, by: { id, name }, commit, consent };
      await bot.sessions.workerOf(session, PULL_REQUESTS).merge(request);
      return consent ? { content: "Sent to the forge." } : { leavesMessage: true };
    },
  }),
  resolve: sessionButton({
    does: "pull-request.resolve",
    movesMessage: true,
    needs: async ({ bot }, session) => [await taskNeed(bot, "pull-request.resolve", session)],
    async run({ bot, member: { id, name }, cause }, _interaction, _details, session) {
      await bot.sessions.workerOf(session, PULL_REQUESTS).resolve({ key: session.key, by: { id, name }, cause });
      return { leavesMessage: true };
    },
  }),
  pass: sessionButton({
    does: "pull-request.pass-on",
    movesMessage: true,
    async run({ bot, member }, _, [, , id = ""], session) {
      const by = { id: member.id, name: member.name };
      await bot.sessions.workerOf(session, PULL_REQUESTS).passOn({ key: session.key, by, id });
      return { leavesMessage: true };
    },
  }),
};

export const frontFeature: MakeFrontFeature = (bot) => {
  async function hasOpenPull(session: Session): Promise<boolean> {
    const pull = await findPull(bot, session);
    return isOpen(pull) && pull.sessionKey === session.key;
  }
  // A review may take days.
  bot.bindings.waitTests.push(hasOpenPull);
  bot.closeSteps.push(async (session) => {
    if (await hasOpenPull(session)) await bot.sessions.workerOf(session, PULL_REQUESTS).rest({ key: session.key });
    return undefined;
  });
  return { components: { pr: { index: 1, acts } } };
};
