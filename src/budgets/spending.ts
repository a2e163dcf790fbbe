import { addUsage, NO_USAGE, type Usage } from "../domain/usage.ts";
import type { Store } from "../store/store.ts";

/** Ten charges of $0.10 add up to a hair under $1. */
export const ROUNDING_USD = 1e-9;

export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

/** A day's usage by person. Each worker keeps a record of its own, as two cannot safely add to one. */
export async function spendingOn(store: Store, day: string): Promise<Map<string, Usage>> {
  const keys = (await store.workers.all()).map(([worker]) => `${day}/${worker}`);
  const byPerson = new Map<string, Usage>();
  for (const record of await store.spending.getMany(keys)) {
    for (const [person, usage] of Object.entries(record ?? {}))
      byPerson.set(person, addUsage(usage, byPerson.get(person)));
  }
  return byPerson;
}

export function totalOf(usages: Iterable<Usage>): Usage {
  return [...usages].reduce(addUsage, NO_USAGE);
}
