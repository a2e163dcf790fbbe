import { Refusal } from "../../src/base/errors.ts";
import { CHANGES } from "../../src/changes/contract.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { MakeFrontFeature } from "../../src/discord/feature.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { isOpen } from "../../src/domain/pull-request.ts";
import { homeOf, type Session } from "../../src/domain/session.ts";
import { MERGED_TASKS, type MergedTasksApi, PULL_REQUESTS } from "../../src/pull-requests/contract.ts";
import { findPull } from "../../src/pull-requests/records.ts";
import { closeSession } from "../../src/sessions/close.ts";
import { requireApprover } from "../shipping/ship.ts";

/** Merge and Resolve on the card, and Pass on. */
const pr: Component = {
  checksAccess: true,
  movesMessage: true,
  async run(context, _, [id = "", action, detail = ""]) {
    const { bot, member, place, cause } = context;
    if (action === "merge") requireApprover(context);
    else bot.access.requirePrompt(member, place);
    const session = await bot.store.sessions.findById(id);
    if (!session) throw new Refusal("This button has lapsed: its session no longer exists.");
    const worker = bot.sessions.workerOf(session, PULL_REQUESTS);
    const tap = { key: session.key, by: { id: member.id, name: member.name } };
    if (action === "merge") await worker.merge({ ...tap, commit: detail });
    else if (action === "resolve") await worker.resolve({ ...tap, cause });
    else await worker.passOn({ ...tap, id: detail });
    return { leavesMessage: true };
  },
};

const mergedTasks = (bot: Bot): MergedTasksApi => ({
  async end({ key, by, cause, headline }) {
    const session = await bot.sessions.records.get(key);
    const worker = bot.sessions.workerOf(session, CHANGES);
    // It is the merge that ends them, whoever bound their threads.
    const member = { ...by, roles: [], managesServer: true };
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
  return { components: { pr }, contracts: [MERGED_TASKS.servedBy(mergedTasks(bot))] };
};
