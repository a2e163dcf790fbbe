import type { Person, Place } from "../domain/place.ts";
import { defineContract } from "../transport/contracts/contract.ts";

export interface UpdateRequest {
  key: string;
  /** The id of the tap. */
  cause: string;
  by: Person;
  place: Place;
}

export interface CollisionsApi {
  /** Brings the latest base into the session's worktree. It waits neither for the check nor for the agent. */
  update(request: UpdateRequest): Promise<void>;
}

export const COLLISIONS = defineContract<CollisionsApi>("collisions");
