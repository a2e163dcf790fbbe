import { DAY } from "../src/base/clock.ts";
import { dayOf, ROUNDING_USD, spendingOn, totalOf } from "../src/budgets/spending.ts";
import { defineAction } from "../src/discord/interactions/command.ts";
import { groupsOf } from "../src/discord/interactions/pager.ts";
import { reachableSessions, sessionHere } from "../src/discord/reach.ts";
import { quiet } from "../src/discord/view/message.ts";
import { formatUsage, formatUsd, type Usage } from "../src/domain/usage.ts";
import { titleOf } from "./wording.ts";

const DAYS_SHOWN = 7;
const PAGE_ROWS = 6;
const UNPRICED = quiet(
  "Unpriced usage counts against no budget: its model has no `cost` in the config, or its coding agent reported none.",
);

const isUsed = ({ input, output, usd, unpriced }: Usage): boolean => input + output + usd > 0 || unpriced;

/** The section's share of each page. */
function section(title: string, limit: number | undefined, each: string, rows: string[], size = PAGE_ROWS): string[] {
  const budget = limit === undefined ? "no budget" : `budget ${formatUsd(limit)} ${each}`;
  return groupsOf(rows, size).map((group) => `**${title}** (${budget})\n${group.join("\n") || "Nothing yet."}`);
}

export const usage = defineAction({
  name: "usage",
  description: "Show tokens and cost by session, person and day",
  async run(context) {
    const { store, clock, settings } = context.bot;
    const { sessionUsd, userDailyUsd, dailyUsd } = settings.config.budget;
    const days = Array.from({ length: DAYS_SHOWN }, (_, back) => dayOf(clock.now() - back * DAY));
    const spending = await Promise.all(days.map((day) => spendingOn(store, day)));
    const here = await sessionHere(context);
    const others = (await reachableSessions(context))
      .filter(({ key }) => key !== here.key)
      .sort((a, b) => b.treeUsd - a.treeUsd);

    const bySession = [here, ...others]
      .filter((session) => isUsed(session.usage) || session.treeUsd > 0)
      .map((session) => {
        const tree =
          session.treeUsd - session.usage.usd > ROUNDING_USD
            ? ` (${formatUsd(session.treeUsd)} with its sub-agents)`
            : "";
        return `${titleOf(session)} · ${formatUsage(session.usage)}${tree}`;
      });
    const byPerson = [...(spending[0] ?? [])]
      .sort(([, a], [, b]) => b.usd - a.usd)
      .map(([id, used]) => `<@${id}> · ${formatUsage(used)}`);
    const byDay = spending.flatMap((day, index) =>
      day.size > 0 ? `${days[index]} · ${formatUsage(totalOf(day.values()))}` : [],
    );
    const sections = [
      section("Sessions here", sessionUsd, "each", bySession),
      section("People today", userDailyUsd, "each", byPerson),
      section("Days, UTC", dailyUsd, "a day", byDay, DAYS_SHOWN),
      spending.some((day) => totalOf(day.values()).unpriced) ? [UNPRICED] : [],
    ];
    const length = Math.max(...sections.map((shares) => shares.length));
    const pages = Array.from({ length }, (_, page) => sections.flatMap((shares) => shares[page] ?? []).join("\n\n"));
    return context.bot.pager.open(context, pages);
  },
});
