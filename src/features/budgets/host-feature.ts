import { privatePlaceOf } from "../../domain/session.ts";
import { budgetedUsd } from "../../domain/usage.ts";
import type { CreateHostFeature } from "../../host/lifecycle/feature.ts";
import { isSpent, refuseIfDaySpent, refuseIfSpent } from "./limits.ts";
import { dayOf } from "./spending.ts";

/** Counts each model call's cost, and refuses the next once a budget is spent. */
export const budgets: CreateHostFeature = (host) => {
  const { settings, store, clock, worker, sessions } = host;
  return {
    async beforeModelCall({ session, payer }) {
      const { sessionUsd } = settings.config.budget;
      if (sessionUsd !== undefined) {
        for (const { key, depth, treeUsd, usage } of await sessions.findAll([session.key, ...session.lineage])) {
          const whose = key === session.key ? "This session's" : "Its parent session's";
          const otherwise = depth === 0 ? "run `/session reset` where that session speaks" : "spawn a new session";
          refuseIfSpent(
            whose,
            "sessionUsd",
            { usd: treeUsd, hasFallback: Boolean(usage.fallbackUsd || session.usage.fallbackUsd) },
            sessionUsd,
            otherwise,
          );
        }
      }
      await refuseIfDaySpent(host, payer);
    },

    /** Against the payer's day and the session's ancestors. The turn keeps the session's own record. */
    async afterUsage({ session, payer }, usage) {
      await store.spending.add(dayOf(clock.now()), worker, payer, usage, privatePlaceOf(session) !== undefined);
      const usd = budgetedUsd(usage);
      if (usd === 0) return;
      for (const ancestor of session.lineage) {
        await sessions.updateIfStored(ancestor, ({ treeUsd }) => ({ treeUsd: treeUsd + usd }));
      }
    },

    async refusedPayers() {
      const limit = settings.config.budget.userDailyUsd;
      const today = limit === undefined ? [] : [...(await store.spending.byPersonOn(dayOf(clock.now())))];
      return today.flatMap(([payer, used]) => (isSpent(budgetedUsd(used), limit) ? payer : []));
    },
  };
};
