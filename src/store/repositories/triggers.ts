import { DAY } from "../../base/clock.ts";
import type { TriggerActivity } from "../../domain/trigger.ts";
import type { Tables } from "../tables.ts";

/** Each trigger's recent activity. It lapses, so a trigger that leaves the config leaves nothing behind. */
export function triggersRepository({ triggers }: Tables) {
  return {
    activityOf: async (id: string): Promise<TriggerActivity> => (await triggers.get(id)) ?? { starts: [], toldAt: {} },
    saveActivity: (id: string, activity: TriggerActivity): Promise<void> => triggers.set(id, activity, DAY),
  };
}
