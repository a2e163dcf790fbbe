import { Refusal } from "../errors.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { type Person, type Place, scopeOf } from "../sessions/place.ts";
import type { Spawned, SpawnParameters, SpawnRequest } from "../sessions/spawn/request.ts";
import type { Bot } from "./bot.ts";

/** A person's spawn is a child of the channel's session, and forks whatever session they are speaking in. */
export async function spawnRequestFor(
  bot: Bot,
  { person, place, cause }: { person: Person; place: Place; cause: string },
  parameters: SpawnParameters,
): Promise<SpawnRequest> {
  const caller = await bot.conversationAt(scopeOf(place), person.id);
  const own = await bot.conversationAt(place, person.id);
  const forkFrom = bot.bindings.at(place.channelId)?.sessionKey ?? (own.worker ? own.key : caller.key);
  const requester = { kind: "person" as const, person: { id: person.id, name: person.name }, place };
  return { cause, caller, place, forkFrom, parameters, requester, payer: person.id };
}

export async function fireSchedule(bot: Bot, { creator, place, task }: Schedule, cause: string): Promise<Spawned> {
  if (!(await bot.access.mayPromptNow(creator.id, place))) {
    throw new Refusal(
      `<@${creator.id}>, who made it, may no longer use this bot. Remove it with \`/schedule remove\`.`,
    );
  }
  const request = await spawnRequestFor(bot, { person: creator, place, cause }, { task });
  return bot.fleet.spawn({ ...request, source: "cron" });
}
