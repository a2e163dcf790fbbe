import { DAY } from "../../base/clock.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { addUsage, type Usage } from "../../domain/usage.ts";
import type { Tables } from "../tables.ts";

const SPENDING_KEPT = 90 * DAY;

const keyOf = (day: string, worker: string, isPrivate: boolean): string =>
  `${isPrivate ? "private/" : ""}${day}/${worker}`;

/** What each person has used, by day. Each worker writes only its own share. */
export function spendingRepository({ spending, workers }: Tables) {
  const writes = new KeyedMutex();
  return {
    /** On all workers together. A `viewer` is not shown what others used in private threads and DMs. */
    async byPersonOn(day: string, viewer?: string): Promise<Map<string, Usage>> {
      const names = (await workers.all()).map(([worker]) => worker);
      const read = async (isPrivate: boolean): Promise<[string, Usage][]> =>
        (await spending.getMany(names.map((worker) => keyOf(day, worker, isPrivate)))).flatMap((share) =>
          Object.entries(share ?? {}),
        );
      const [open, closed] = await Promise.all([read(false), read(true)]);
      const byPerson = new Map<string, Usage>();
      for (const [payer, usage] of [...open, ...closed.filter(([each]) => !viewer || each === viewer)])
        byPerson.set(payer, addUsage(usage, byPerson.get(payer)));
      return byPerson;
    },
    add(day: string, worker: string, payer: string, usage: Usage, isPrivate = false): Promise<void> {
      const key = keyOf(day, worker, isPrivate);
      return writes.run(key, async () => {
        const share = (await spending.get(key)) ?? {};
        await spending.set(key, { ...share, [payer]: addUsage(usage, share[payer]) }, SPENDING_KEPT);
      });
    },
  };
}
