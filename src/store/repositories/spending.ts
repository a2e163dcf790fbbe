import { DAY } from "../../base/clock.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { addUsage, type Usage } from "../../domain/usage.ts";
import type { Tables } from "../tables.ts";

const SPENDING_KEPT = 90 * DAY;

/** What each person has used, by day. Each worker writes only its own share. */
export interface SpendingRepository {
  /** On all workers together. */
  byPersonOn(day: string): Promise<Map<string, Usage>>;
  add(day: string, worker: string, payer: string, usage: Usage): Promise<void>;
}

export function spendingRepository({ spending, workers }: Tables): SpendingRepository {
  const writes = new KeyedMutex();
  return {
    async byPersonOn(day) {
      const shares = await spending.getMany((await workers.all()).map(([worker]) => `${day}/${worker}`));
      const byPerson = new Map<string, Usage>();
      for (const [payer, usage] of shares.flatMap((share) => Object.entries(share ?? {})))
        byPerson.set(payer, addUsage(usage, byPerson.get(payer)));
      return byPerson;
    },
    add(day, worker, payer, usage) {
      const key = `${day}/${worker}`;
      return writes.run(key, async () => {
        const share = (await spending.get(key)) ?? {};
        await spending.set(key, { ...share, [payer]: addUsage(usage, share[payer]) }, SPENDING_KEPT);
      });
    },
  };
}
