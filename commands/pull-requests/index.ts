import { CHANGES } from "../../src/changes/contract.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { MakeFrontFeature } from "../../src/discord/feature.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { isOpen } from "../../src/domain/pull-request.ts";
import { homeOf, type Session } from "../../src/domain/session.ts";
import { MERGED_TASKS, type MergedTasksApi, PULL_REQUESTS } from "../../src/pull-requests/contract.ts";
import { findPull } from "../../src/pull-requests/records.ts";
import { closeSession } from "../../src/sessions/close.ts";
import { taskNeed } from "../../src/sessions/ownership.ts";

/** Merge and Resolve on the card, and Pass on. */
const acts: Record<string, Component> = {
  merge: sessionButton({
    does: "pull-request.merge",
    movesMessage: true,
    async run({ bot, member: { id, name } }, _, [, , commit = ""], session) {
      await bot.sessions.workerOf(session, PULL_REQUESTS).merge({ key: session.key, by: { id, name }, commit });
      return { leavesMessage: true };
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

const mergedTasks = (bot: Bot): MergedTasksApi => ({
  async end({ key, by, cause, headline }) {
    const session = await bot.sessions.records.get(key);
    const worker = bot.sessions.workerOf(session, CHANGES);
    const member = { ...by, roles: [], managesServer: false };
    const asker = { bot, member, cause, place: homeOf(session), askedAt: bot.clock.now() };
    for (const each of await bot.sessions.records.findAll(await worker.planDiscard({ key })))
      await closeSession(asker, each);
    await worker.discard({ key, by: by.name, headline });
  },
});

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
  return { components: { pr: { index: 1, acts } }, contracts: [MERGED_TASKS.servedBy(mergedTasks(bot))] };
};
