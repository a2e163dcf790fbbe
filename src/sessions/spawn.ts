import { type Person, type Place, scopeOf } from "../domain/place.ts";
import type { Spawned, SpawnParameters, SpawnRequest } from "../domain/spawn.ts";
import type { Asker, FrontParts } from "./parts.ts";

type SpawnAsker = Pick<Asker, "bot" | "place" | "cause"> & { member: Person };

export type SpawnExtras = Pick<
  SpawnRequest,
  | "background"
  | "discussion"
  | "ownWords"
  | "mention"
  | "threadId"
  | "project"
  | "baseCommit"
  | "after"
  | "fixesBase"
  | "skipsQueue"
  | "revert"
  | "isConfined"
  | "plansFirst"
>;

interface SpawnOrigin {
  person: Person;
  place: Place;
  cause: string;
}

/** With no thread the result comes here, so Bobbin must be able to post it. */
async function spawnRequestFor(
  { bot, member, place, cause }: SpawnAsker,
  parameters: SpawnParameters,
): Promise<SpawnRequest> {
  if (!parameters.thread) await bot.threads.requireCanPost(place);
  const request = await personSpawnRequest(bot, { person: member, place, cause }, parameters);
  // In a DM a spawn takes the bound session's place, so it starts afresh.
  const binding = place.guildId ? bot.bindings.at(place.channelId) : undefined;
  const bound = binding && (await bot.sessions.records.find(binding.sessionKey));
  return bound?.worktree ? { ...request, beside: bound } : request;
}

/** A person's spawn is a child of the channel's session, and forks whatever session they are speaking in. */
export async function personSpawnRequest(
  bot: FrontParts,
  { person, place, cause }: SpawnOrigin,
  parameters: SpawnParameters,
): Promise<SpawnRequest> {
  const caller = await bot.channelSessionAt(scopeOf(place), person.id);
  const own = await bot.channelSessionAt(place, person.id);
  const forkFrom = bot.bindings.at(place.channelId)?.sessionKey ?? (own.worker ? own.key : caller.key);
  const requester = { kind: "person" as const, person: { id: person.id, name: person.name }, place };
  return { cause, caller, place, forkFrom, parameters, requester, payer: person.id };
}

/** The request as a worker gets it, after the features' steps. */
export async function prepareSpawn(
  asker: SpawnAsker,
  parameters: SpawnParameters,
  extras: SpawnExtras,
): Promise<SpawnRequest> {
  let request: SpawnRequest = { ...(await spawnRequestFor(asker, parameters)), ...extras };
  for (const step of asker.bot.spawnSteps) request = await step(request);
  return request;
}

/** `receiveFiles` is called only once the place is known to work. */
export function spawnSession(
  asker: SpawnAsker,
  parameters: SpawnParameters,
  receiveFiles: () => Promise<SpawnRequest["files"]>,
  extras: SpawnExtras = {},
): Promise<Spawned> {
  const { sessions } = asker.bot;
  return sessions.held.attempt({ ...asker, subject: JSON.stringify([parameters, extras.background]) }, async () => {
    const request = await prepareSpawn(asker, parameters, extras);
    return sessions.spawn({ ...request, files: await receiveFiles() });
  });
}

/** Refuses what `spawnSession` would refuse, and starts nothing. */
export async function checkSpawn(asker: Asker, parameters: SpawnParameters): Promise<void> {
  const request = await spawnRequestFor(asker, parameters);
  await asker.bot.sessions.pickWorker((worker) => worker.checkSpawn(request));
}
