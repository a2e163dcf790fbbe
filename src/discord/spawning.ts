import { DiscordAPIError, RESTJSONErrorCodes } from "discord.js";
import { Refusal } from "../base/errors.ts";
import { type Person, type Place, scopeOf } from "../domain/place.ts";
import type { Schedule } from "../domain/schedule.ts";
import type { Spawned, SpawnParameters, SpawnRequest } from "../domain/spawn.ts";
import { PlaceGone } from "../schedules/scheduler.ts";
import { scheduledTask } from "../schedules/task.ts";
import type { Bot } from "./bot.ts";
import { retryUntilReachable } from "./failures.ts";

interface Asking {
  person: Person;
  place: Place;
  cause: string;
}

/** For a command. With no thread the result comes here, so Bobbin must be able to post it. */
export async function spawnRequestFor(bot: Bot, asking: Asking, parameters: SpawnParameters): Promise<SpawnRequest> {
  if (!parameters.thread) await bot.threads.requireCanPost(asking.place);
  const request = await requestOf(bot, asking, parameters);
  // In a DM a spawn takes the bound session's place, so it starts afresh.
  const binding = asking.place.guildId ? bot.bindings.at(asking.place.channelId) : undefined;
  const bound = binding && (await bot.fleet.records.find(binding.sessionKey));
  return bound?.worktree ? { ...request, beside: bound } : request;
}

/** A person's spawn is a child of the channel's session, and forks whatever session they are speaking in. */
async function requestOf(
  bot: Bot,
  { person, place, cause }: Asking,
  parameters: SpawnParameters,
): Promise<SpawnRequest> {
  const caller = await bot.channelSessionAt(scopeOf(place), person.id);
  const own = await bot.channelSessionAt(place, person.id);
  const forkFrom = bot.bindings.at(place.channelId)?.sessionKey ?? (own.worker ? own.key : caller.key);
  const requester = { kind: "person" as const, person: { id: person.id, name: person.name }, place };
  return { cause, caller, place, forkFrom, parameters, requester, payer: person.id };
}

/** A schedule that was made in a bound thread runs in that session. Any other spawns a new one. */
export async function fireSchedule(bot: Bot, schedule: Schedule, cause: string): Promise<Pick<Spawned, "runId">> {
  const { creator, place, task, sessionKey } = schedule;
  if (await isDeleted(bot, scopeOf(place))) throw new PlaceGone();
  if (!(await bot.access.mayPromptNow(creator.id, place))) {
    throw new Refusal(
      `<@${creator.id}>, who made it, may no longer use this bot. Remove it with \`/schedule remove\`.`,
    );
  }
  if (sessionKey) {
    const session = await bot.fleet.records.get(sessionKey);
    const mail = scheduledTask(bot, session, schedule, cause);
    await bot.fleet.send(session, mail);
    return { runId: mail.runId };
  }
  const request = await requestOf(bot, { person: creator, place, cause }, { task });
  return bot.fleet.spawn({ ...request, source: "cron" });
}

async function isDeleted(bot: Bot, { channelId }: Place): Promise<boolean> {
  try {
    await retryUntilReachable(bot, () => bot.client.channels.fetch(channelId));
    return false;
  } catch (error) {
    if (!(error instanceof DiscordAPIError)) throw error;
    return error.code === RESTJSONErrorCodes.UnknownChannel;
  }
}
