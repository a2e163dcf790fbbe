import { Refusal } from "../../src/base/errors.ts";
import { discardSession, sessionsToEnd } from "../../src/changes/discard-session.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { ENTRANTS, RACES } from "../../src/races/contract.ts";
import { RACE_GONE, refuseIfKept } from "../../src/races/refusals.ts";
import { RACE_BUTTON } from "../../src/races/scoreboard.ts";
import { race } from "./race.ts";

const scoreboardButton: Component = {
  movesMessage: true,
  async run(context, _, [id = "", action, position]) {
    const { bot, member } = context;
    const found = await bot.store.races.find(id);
    if (!found) throw new Refusal(RACE_GONE);
    const worker = bot.sessions.workerOf(found, RACES);
    if (action === "stop") {
      await worker.stop({ id, by: member.name });
      return { leavesMessage: true };
    }
    refuseIfKept(found);
    const index = Number(position);
    const others = found.entrants.filter((_, each) => each !== index).map(({ sessionKey }) => sessionKey);
    // Nothing is discarded unless all of them can be.
    for (const other of await bot.sessions.records.findAll(others)) await sessionsToEnd(context, other);
    await worker.keep({ id, index, by: { id: member.id, name: member.name } });
    return { leavesMessage: true };
  },
};

export function frontFeature(bot: Bot): FrontFeature {
  const entrants = ENTRANTS.servedBy({
    spawn: (request) => bot.sessions.spawn(request),
    async discard({ key, by, place, cause }) {
      // Their right to it was checked when they asked, which may have been before a restart.
      const member = { ...by, roles: [], managesServer: true };
      const asker = { bot, member, place, cause, askedAt: bot.clock.now() };
      const session = await bot.sessions.records.find(key);
      if (session) await discardSession(asker, session);
    },
  });
  return { commands: [race], components: { [RACE_BUTTON]: scoreboardButton }, contracts: [entrants] };
}
