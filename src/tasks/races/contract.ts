import type { Person } from "../../domain/place.ts";
import type { Race } from "../../domain/race.ts";
import type { Spawned, SpawnRequest } from "../../domain/spawn.ts";
import { defineContract } from "../../transport/contracts/contract.ts";

export interface RaceRequest extends Pick<Race, "id" | "project" | "place" | "by"> {
  /** One for each entrant. */
  spawns: SpawnRequest[];
}

/** What the front asks of a project's worker about its races. */
export interface RacesApi {
  /** Starts every entrant, or refuses and leaves none. */
  start(request: RaceRequest): Promise<Race>;
  /** The caller has checked that `by` may discard the others. */
  keep(input: { id: string; index: number; by: Person }): Promise<void>;
  stop(input: { id: string; by: string }): Promise<void>;
}

export const RACES = defineContract<RacesApi>("races");

/** What a race needs of the front, which holds the threads and knows of all workers. */
export interface EntrantsApi {
  spawn(request: SpawnRequest): Promise<Spawned>;
}

export const ENTRANTS = defineContract<EntrantsApi>("entrants");
