import { DAY } from "../../base/clock.ts";
import type { Race } from "../../domain/race.ts";
import type { Tables } from "../tables.ts";

const SETTLED_KEPT = 90 * DAY;

/** A race is open while Bobbin has something left to do for it. A settled one may still wait for a Keep. */
export function racesRepository({ races, settledRaces }: Tables) {
  return {
    listOpen: (): Promise<Race[]> => races.values(),
    /** Open or settled. */
    find: async (id: string): Promise<Race | undefined> => (await races.get(id)) ?? settledRaces.get(id),
    saveOpen: (race: Race): Promise<void> => races.set(race.id, race),
    async saveSettled(race: Race): Promise<void> {
      await settledRaces.set(race.id, race, SETTLED_KEPT);
      await races.delete(race.id);
    },
    removeSettled: (id: string): Promise<void> => settledRaces.delete(id),
  };
}
