import { Refusal } from "../base/errors.ts";
import { formatUsd } from "../domain/usage.ts";
import type { Services } from "../transport/services.ts";
import { dayOf, ROUNDING_USD, totalOf } from "./spending.ts";

export async function refuseIfDaySpent({ settings, store, clock }: Services, payer: string): Promise<void> {
  const { userDailyUsd, dailyUsd } = settings.config.budget;
  if (userDailyUsd === undefined && dailyUsd === undefined) return;
  const today = await store.spending.byPersonOn(dayOf(clock.now()));
  const tomorrow = "wait for midnight UTC";
  refuseIfSpent(`<@${payer}>'s daily`, "userDailyUsd", today.get(payer)?.usd ?? 0, userDailyUsd, tomorrow);
  refuseIfSpent("Everybody's daily", "dailyUsd", totalOf(today.values()).usd, dailyUsd, tomorrow);
}

export function isSpent(spent: number, limit: number | undefined): limit is number {
  return limit !== undefined && spent >= limit - ROUNDING_USD;
}

export function refuseIfSpent(
  whose: string,
  key: string,
  spent: number,
  limit: number | undefined,
  otherwise: string,
): void {
  if (!isSpent(spent, limit)) return;
  throw new Refusal(
    `${whose} budget is spent (${formatUsd(spent)} of ${formatUsd(limit)}). Raise \`budget.${key}\` in the config and run \`/admin reload\`, or ${otherwise}.`,
  );
}
