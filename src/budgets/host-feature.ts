import { Refusal } from "../base/errors.ts";
import { formatUsd } from "../domain/usage.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { dayOf, ROUNDING_USD, totalOf } from "./spending.ts";

/** Counts each model call's cost, and refuses the next once a budget is spent. */
export const budgets: CreateHostFeature = ({ settings, store, clock, worker, records }) => {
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
      const today = await store.spending.byPersonOn(dayOf(clock.now()));
      const tomorrow = "wait for midnight UTC";
      refuseIfSpent(`<@${payer}>'s daily`, "userDailyUsd", today.get(payer)?.usd ?? 0, userDailyUsd, tomorrow);
      refuseIfSpent("Everybody's daily", "dailyUsd", totalOf(today.values()).usd, dailyUsd, tomorrow);
    },

    /** Against the payer's day and the session's ancestors. The turn keeps the session's own record. */
    async afterUsage({ session, payer }, usage) {
      await store.spending.add(dayOf(clock.now()), worker, payer, usage);
      if (usage.usd === 0) return;
      for (const ancestor of session.lineage) {
        await records.updateIfStored(ancestor, ({ treeUsd }) => ({ treeUsd: treeUsd + usage.usd }));
      }
    },

    async refusedPayers() {
      const limit = settings.config.budget.userDailyUsd;
      const today = limit === undefined ? [] : [...(await store.spending.byPersonOn(dayOf(clock.now())))];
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
    `${whose} budget is spent (${formatUsd(spent)} of ${formatUsd(limit)}). Raise \`budget.${key}\` in the config and run \`/admin reload\`, or ${otherwise}.`,
  );
}
