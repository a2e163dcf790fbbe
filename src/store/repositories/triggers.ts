import { DAY } from "../../base/clock.ts";
import type { TriggerActivity } from "../../domain/trigger.ts";
import type { Tables } from "../tables.ts";

/** Each trigger's recent activity. It lapses, so a trigger that leaves the config leaves nothing behind. */
export interface TriggersRepository {
  activityOf(id: string): Promise<TriggerActivity>;
  saveActivity(id: string, activity: TriggerActivity): Promise<void>;
}

export function triggersRepository({ triggers }: Tables): TriggersRepository {
  return {
    activityOf: async (id) => (await triggers.get(id)) ?? { starts: [], toldAt: {} },
    saveActivity: (id, activity) => triggers.set(id, activity, DAY),
  };
}
