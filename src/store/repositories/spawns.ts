import { sessionIdOf } from "../../domain/session-keys.ts";
import type { SpawnPlan } from "../../domain/spawn.ts";
import type { Tables } from "../tables.ts";

/** Spawns that are under way. */
export function spawnsRepository({ spawns }: Tables) {
  return {
    list: (): Promise<SpawnPlan[]> => spawns.values(),
    save: (plan: SpawnPlan): Promise<void> => spawns.set(sessionIdOf(plan.session.key), plan),
    remove: (sessionKey: string): Promise<void> => spawns.delete(sessionIdOf(sessionKey)),
  };
}
