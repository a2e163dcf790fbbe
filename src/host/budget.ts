import { DAY } from "../base/clock.ts";
import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import type { Session } from "../domain/session.ts";
import { addUsage, formatUsd, NO_USAGE, type Usage } from "../domain/usage.ts";
import type { Records } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import type { WorkerServices } from "../transport/services.ts";

const SPENDING_KEPT = 90 * DAY;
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

export class Budget {
  readonly #writes = new KeyedMutex();
  readonly #services: WorkerServices;
  readonly #records: Records;

  constructor(services: WorkerServices, records: Records) {
    this.#services = services;
    this.#records = records;
  }

  async check(session: Session, payer: string): Promise<void> {
    const { settings, store, clock } = this.#services;
    const { sessionUsd, userDailyUsd, dailyUsd } = settings.config.budget;
    if (sessionUsd !== undefined) {
      for (const { key, depth, treeUsd } of await this.#records.findAll([session.key, ...session.lineage])) {
        const whose = key === session.key ? "This session's" : "Its parent session's";
        const otherwise = depth === 0 ? "run `/session reset` where that session speaks" : "spawn a new session";
        refuseIfSpent(whose, "sessionUsd", treeUsd, sessionUsd, otherwise);
      }
    }
    if (userDailyUsd === undefined && dailyUsd === undefined) return;
    const today = await spendingOn(store, dayOf(clock.now()));
    const tomorrow = "wait for midnight UTC";
    refuseIfSpent(`<@${payer}>'s daily`, "userDailyUsd", today.get(payer)?.usd ?? 0, userDailyUsd, tomorrow);
    refuseIfSpent("Everybody's daily", "dailyUsd", totalOf(today.values()).usd, dailyUsd, tomorrow);
  }

  /** The people whose own budget for today is spent. */
  async spentPayers(): Promise<Set<string>> {
    const { settings, store, clock } = this.#services;
    const limit = settings.config.budget.userDailyUsd;
    const today = limit === undefined ? [] : [...(await spendingOn(store, dayOf(clock.now())))];
    return new Set(today.flatMap(([payer, { usd }]) => (isSpent(usd, limit) ? payer : [])));
  }

  /** Counts usage against the payer's day and the session's ancestors. The turn keeps the session's own record. */
  async charge(session: Session, payer: string, usage: Usage): Promise<void> {
    const { store, clock, worker } = this.#services;
    const key = `${dayOf(clock.now())}/${worker}`;
    await this.#writes.run(key, async () => {
      const day = (await store.spending.get(key)) ?? {};
      await store.spending.set(key, { ...day, [payer]: addUsage(usage, day[payer]) }, SPENDING_KEPT);
    });
    if (usage.usd === 0) return;
    for (const ancestor of session.lineage) {
      await this.#records.update(ancestor, ({ treeUsd }) => ({ treeUsd: treeUsd + usage.usd }));
    }
  }
}

function isSpent(spent: number, limit: number | undefined): limit is number {
  return limit !== undefined && spent >= limit - ROUNDING_USD;
}

function refuseIfSpent(whose: string, key: string, spent: number, limit: number | undefined, otherwise: string): void {
  if (!isSpent(spent, limit)) return;
  throw new Refusal(
    `${whose} budget is spent (${formatUsd(spent)} of ${formatUsd(limit)}). Raise \`budget.${key}\` in the config and restart Bobbin, or ${otherwise}.`,
  );
}
