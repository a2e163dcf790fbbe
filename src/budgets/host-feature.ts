import { DAY } from "../base/clock.ts";
import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { addUsage, formatUsd } from "../domain/usage.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { dayOf, ROUNDING_USD, spendingOn, totalOf } from "./spending.ts";

const SPENDING_KEPT = 90 * DAY;

/** Counts each model call's cost, and refuses the next once a budget is spent. */
export const budgets: CreateHostFeature = ({ settings, store, clock, worker, records }) => {
  const writes = new KeyedMutex();
  return {
    async beforeModelCall({ session, payer }) {
      const { sessionUsd, userDailyUsd, dailyUsd } = settings.config.budget;
      if (sessionUsd !== undefined) {
        for (const { key, depth, treeUsd } of await records.findAll([session.key, ...session.lineage])) {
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
    },

    /** Against the payer's day and the session's ancestors. The turn keeps the session's own record. */
    async afterUsage({ session, payer }, usage) {
      const key = `${dayOf(clock.now())}/${worker}`;
      await writes.run(key, async () => {
        const day = (await store.spending.get(key)) ?? {};
        await store.spending.set(key, { ...day, [payer]: addUsage(usage, day[payer]) }, SPENDING_KEPT);
      });
      if (usage.usd === 0) return;
      for (const ancestor of session.lineage) {
        await records.update(ancestor, ({ treeUsd }) => ({ treeUsd: treeUsd + usage.usd }));
      }
    },

    async refusedPayers() {
      const limit = settings.config.budget.userDailyUsd;
      const today = limit === undefined ? [] : [...(await spendingOn(store, dayOf(clock.now())))];
      return today.flatMap(([payer, { usd }]) => (isSpent(usd, limit) ? payer : []));
    },
  };
};

function isSpent(spent: number, limit: number | undefined): limit is number {
  return limit !== undefined && spent >= limit - ROUNDING_USD;
}

function refuseIfSpent(whose: string, key: string, spent: number, limit: number | undefined, otherwise: string): void {
  if (!isSpent(spent, limit)) return;
  throw new Refusal(
    `${whose} budget is spent (${formatUsd(spent)} of ${formatUsd(limit)}). Raise \`budget.${key}\` in the config and restart Bobbin, or ${otherwise}.`,
  );
}
