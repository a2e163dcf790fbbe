import { Refusal } from "../../base/errors.ts";
import { budgetedUsd, FALLBACK_PRICE, formatUsd, type Usage } from "../../domain/usage.ts";
import type { Services } from "../../transport/services.ts";
import { dayOf, ROUNDING_USD, totalOf } from "./spending.ts";

interface Spent {
  usd: number;
  /** Some of it was counted at the fallback price. */
  hasFallback: boolean;
}

const spentOf = (used: Usage | undefined): Spent => ({
  usd: budgetedUsd(used),
  hasFallback: Boolean(used?.fallbackUsd),
});

export async function refuseIfDaySpent({ settings, store, clock }: Services, payer: string): Promise<void> {
  const { userDailyUsd, dailyUsd } = settings.config.budget;
  if (userDailyUsd === undefined && dailyUsd === undefined) return;
  const today = await store.spending.byPersonOn(dayOf(clock.now()));
  const tomorrow = "wait for midnight UTC";
  refuseIfSpent(`<@${payer}>'s daily`, "userDailyUsd", spentOf(today.get(payer)), userDailyUsd, tomorrow);
  refuseIfSpent("Everybody's daily", "dailyUsd", spentOf(totalOf(today.values())), dailyUsd, tomorrow);
}

export function isSpent(spent: number, limit: number | undefined): limit is number {
  return limit !== undefined && spent >= limit - ROUNDING_USD;
}

export function refuseIfSpent(
  whose: string,
  key: string,
  { usd: spent, hasFallback }: Spent,
  limit: number | undefined,
  otherwise: string,
): void {
  if (!isSpent(spent, limit)) return;
  const note = hasFallback
    ? `\nUsage with no known price was counted at ${FALLBACK_PRICE}. Set a \`cost\` for its model or agent; zero means free.`
    : "";
  throw new Refusal(
    `${whose} budget is spent (${formatUsd(spent)} of ${formatUsd(limit)}). Raise \`budget.${key}\` in the config and run \`/admin reload\`, or ${otherwise}.${note}`,
  );
}
