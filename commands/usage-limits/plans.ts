import { DAY } from "../../src/base/clock.ts";
import { groupsOf } from "../../src/discord/interactions/pager.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { timestamp } from "../../src/discord/view/message.ts";
import type { PlanMeter } from "../../src/domain/usage-limit.ts";
import type { UsageSection } from "../budgets/usage.ts";

const SHOWN_FOR = 7 * DAY;
const PAGE_ROWS = 3;

function wordsFor({ name, usedPercent, resetsAt }: PlanMeter): string {
  const left = Math.min(100, Math.max(0, Math.round(100 - usedPercent)));
  return `${plain(name.replaceAll("_", " "), 24)} ${left}% left${resetsAt ? `, resets ${timestamp(resetsAt)}` : ""}`;
}

/** What is left of each coding agent's plan. A meter that has reset since says nothing any more. */
export const plans: UsageSection = async ({ bot: { store, clock } }) => {
  const now = clock.now();
  const all = await store.planUsage.list();
  const hasSeveralWorkers = new Set(all.map(({ worker }) => worker)).size > 1;
  const rows = all.flatMap(({ harness, worker, at, meters }) => {
    const agent = plain(hasSeveralWorkers ? `${harness} on ${worker}` : harness, 30);
    const current = meters.filter(({ resetsAt = at + SHOWN_FOR }) => resetsAt > now);
    return current.map((meter) => `${agent} · ${wordsFor(meter)}`);
  });
  if (rows.length === 0) return [];
  return groupsOf(rows, PAGE_ROWS).map((group) => `**Plans** (as last reported)\n${group.join("\n")}`);
};
