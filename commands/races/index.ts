import { Refusal } from "../../src/base/errors.ts";
import type { Bot } from "../../src/discord/bot.ts";
import type { FrontFeature } from "../../src/discord/feature.ts";
import type { Context } from "../../src/discord/interactions/command.ts";
import { defineComponent } from "../../src/discord/interactions/component.ts";
import type { Race } from "../../src/domain/race.ts";
import { need } from "../../src/domain/rights.ts";
import { discardNeeds } from "../../src/tasks/changes/discard-session.ts";
import { ENTRANTS, RACES } from "../../src/tasks/races/contract.ts";
import { RACE_GONE, refuseIfKept } from "../../src/tasks/races/refusals.ts";
import { RACE_BUTTON } from "../../src/tasks/races/scoreboard.ts";
import { race } from "./race.ts";

async function raceById({ bot }: Context, [id = ""]: string[]): Promise<Race> {
  const found = await bot.store.races.find(id);
  if (!found) throw new Refusal(RACE_GONE);
  return found;
}

const stop = defineComponent({
  does: "race.stop",
  movesMessage: true,
  subject: raceById,
  async run({ bot, member }, _interaction, _details, found) {
    await bot.sessions.workerOf(found, RACES).stop({ id: found.id, by: member.name });
    return { leavesMessage: true };
  },
});

const keep = defineComponent({
  does: "race.keep",
  movesMessage: true,
  subject: raceById,
  // Nothing is discarded unless all of them can be.
  async needs(context, found, [, , position]) {
    refuseIfKept(found);
    const others = found.entrants.filter((_, index) => index !== Number(position)).map(({ sessionKey }) => sessionKey);
    const needs = [need("race.keep", found)];
    for (const other of await context.bot.sessions.records.findAll(others))
      needs.push(...(await discardNeeds(context, other)));
    return needs;
  },
  async run({ bot, member: { id, name } }, _, [, , position], found) {
    await bot.sessions.workerOf(found, RACES).keep({ id: found.id, index: Number(position), by: { id, name } });
    return { leavesMessage: true };
  },
});

export function frontFeature(bot: Bot): FrontFeature {
  const entrants = ENTRANTS.servedBy({ spawn: (request) => bot.sessions.spawn(request) });
  return { commands: [race], components: { [RACE_BUTTON]: { index: 1, acts: { stop, keep } } }, contracts: [entrants] };
}
