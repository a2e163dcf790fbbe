import { DAY } from "../../base/clock.ts";
import type { Race } from "../../domain/race.ts";
import type { Tables } from "../tables.ts";

const SETTLED_KEPT = 90 * DAY;

/** A race is open while Bobbin has something left to do for it. A settled one may still wait for a Keep. */
export interface RacesRepository {
  listOpen(): Promise<Race[]>;
  /** Open or settled. */
  find(id: string): Promise<Race | undefined>;
  saveOpen(race: Race): Promise<void>;
  saveSettled(race: Race): Promise<void>;
  removeSettled(id: string): Promise<void>;
}

export function racesRepository({ races, settledRaces }: Tables): RacesRepository {
  return {
    listOpen: () => races.values(),
    find: async (id) => (await races.get(id)) ?? settledRaces.get(id),
    saveOpen: (race) => races.set(race.id, race),
    async saveSettled(race) {
      await settledRaces.set(race.id, race, SETTLED_KEPT);
      await races.delete(race.id);
    },
    removeSettled: (id) => settledRaces.delete(id),
  };
}
