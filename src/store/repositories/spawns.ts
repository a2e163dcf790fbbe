import { sessionIdOf } from "../../domain/session-keys.ts";
import type { SpawnPlan } from "../../domain/spawn.ts";

import type { Tables } from "../tables.ts";

/** Spawns that are under way. */
export interface SpawnsRepository {
  list(): Promise<SpawnPlan[]>;
  save(plan: SpawnPlan): Promise<void>;
  remove(sessionKey: string): Promise<void>;
}

export function spawnsRepository({ spawns }: Tables): SpawnsRepository {
  return {
    list: () => spawns.values(),
    save: (plan) => spawns.set(sessionIdOf(plan.session.key), plan),
    remove: (sessionKey) => spawns.delete(sessionIdOf(sessionKey)),
  };
}
