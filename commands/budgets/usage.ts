import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import { groupsOf } from "../../src/discord/interactions/pager.ts";
import { quiet } from "../../src/discord/view/message.ts";
import { budgetedUsd, FALLBACK_PRICE, formatUsage, formatUsd } from "../../src/domain/usage.ts";
import { DAYS_REPORTED, usageReport } from "../../src/features/budgets/report.ts";
import { ROUNDING_USD } from "../../src/features/budgets/spending.ts";
import { titleOf } from "../wording.ts";

const PAGE_ROWS = 6;
const UNPRICED = quiet(
  `Budgets count unpriced usage at ${FALLBACK_PRICE}. Set a \`cost\` for its model or agent; zero means free.`,
);

/** The section's share of each page. */
function section(title: string, limit: number | undefined, each: string, rows: string[], size = PAGE_ROWS): string[] {
  const budget = limit === undefined ? "no budget" : `budget ${formatUsd(limit)} ${each}`;
  return groupsOf(rows, size).map((group) => `**${title}** (${budget})\n${group.join("\n") || "Nothing yet."}`);
}

/** What another feature adds to `/usage`: its text for each page. */
export type UsageSection = (context: Context) => Promise<string[]>;

export const usage = (moreSections: UsageSection[]): Action =>
  defineAction({
    name: "usage",
    description: "Show tokens and cost by session, person and day",
    does: "usage.view",
    isReadOnly: true,
    async run(context) {
      const { sessionUsd, userDailyUsd, dailyUsd } = context.bot.settings.config.budget;
      const report = await usageReport(context);
      const bySession = report.sessions.map((session) => {
        const tree =
          session.treeUsd - budgetedUsd(session.usage) > ROUNDING_USD
            ? ` (${formatUsd(session.treeUsd)} with its sub-agents)`
            : "";
        return `${titleOf(session)} · ${formatUsage(session.usage)}${tree}`;
      });
      const byPerson = report.people.map(([id, used]) => `<@${id}> · ${formatUsage(used)}`);
      const byDay = report.days.map(([day, used]) => `${day} · ${formatUsage(used)}`);
      const sections = [
        section("Sessions here", sessionUsd, "each", bySession),
        section("People today", userDailyUsd, "each", byPerson),
        section("Days, UTC", dailyUsd, "a day", byDay, DAYS_REPORTED),
        report.days.some(([, used]) => used.unpriced) ? [UNPRICED] : [],
        ...(await Promise.all(moreSections.map((more) => more(context)))),
      ];
      const length = Math.max(...sections.map((shares) => shares.length));
      const pages = Array.from({ length }, (_, page) => sections.flatMap((shares) => shares[page] ?? []).join("\n\n"));
      return context.bot.pager.open(context, pages);
    },
  });
