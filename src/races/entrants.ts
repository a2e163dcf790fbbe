import { Refusal, Unreachable } from "../base/errors.ts";
import { changeIdOf } from "../changes/records.ts";
import { DISCORD_ADDRESS, workerAddress } from "../domain/addresses.ts";
import type { Person } from "../domain/place.ts";
import type { Race } from "../domain/race.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { SESSION_CONTROL } from "../transport/contracts/session-control.ts";
import { ENTRANTS, type EntrantsApi } from "./contract.ts";

export const frontOf = ({ bus }: HostContext): EntrantsApi => ENTRANTS.at(bus, DISCORD_ADDRESS);

/** One that cannot be discarded stays as it is, and the channel is told. */
export async function discardEntrant(host: HostContext, race: Race, key: string, by: Person): Promise<void> {
  const index = race.entrants.findIndex(({ sessionKey }) => sessionKey === key);
  const cause = `race/${race.id}/discard/${index}`;
  try {
    await frontOf(host).discard({ key, by, place: race.place, cause });
  } catch (error) {
    if (!(error instanceof Refusal) || error instanceof Unreachable) throw error;
    const text = `⚠️ Entrant ${index + 1} was not discarded. ${error.message}\n-# \`/discard\` in its thread tries again.`;
    await host.poster.post(cause, race.place, { kind: "notice", text });
  }
}

/** Tells the league who has won, and discards the rest. */
export async function discardOthers(host: HostContext, race: Race, kept: NonNullable<Race["kept"]>): Promise<void> {
  const { records, store } = host;
  const winner = race.entrants[kept.index]?.sessionKey;
  const sessions = await records.findAll(race.entrants.map(({ sessionKey }) => sessionKey));
  const worktree = sessions.find(({ key }) => key === winner)?.worktree;
  if (worktree) await store.taskResults.update(changeIdOf(worktree), () => ({ isKept: true }));
  for (const { key } of sessions) if (key !== winner) await discardEntrant(host, race, key, kept.by);
}

/** Not those at rest, as a stop would call off their merge. */
export async function stopEntrants(host: HostContext, { entrants }: Race, by: string): Promise<void> {
  const control = SESSION_CONTROL.at(host.bus, workerAddress(host.worker));
  const atWork = entrants.filter(({ ended, sessionKey }) => !ended || host.workload.isBusy(sessionKey));
  // All at once, or the slot that one gives back would start another.
  await Promise.all(atWork.map(({ sessionKey: key }) => control.stop({ key, by })));
}
