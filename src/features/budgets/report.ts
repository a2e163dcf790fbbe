import { DAY } from "../../base/clock.ts";
import type { Session } from "../../domain/session.ts";
import type { Usage } from "../../domain/usage.ts";
import { reachableSessions, sessionHere, type Viewpoint } from "../../sessions/reach.ts";
import { dayOf, totalOf } from "./spending.ts";

export const DAYS_REPORTED = 7;

export interface UsageReport {
  /** Those that used anything: the one here, then the others within reach, the costliest first. */
  sessions: Session[];
  /** Today's, the costliest first. */
  people: [userId: string, used: Usage][];
  /** Those with any usage, the newest first. */
  days: [day: string, used: Usage][];
}

const isUsed = ({ input, output, usd, unpriced }: Usage): boolean => input + output + usd > 0 || unpriced;

export async function usageReport(viewpoint: Viewpoint): Promise<UsageReport> {
  const { store, clock, access } = viewpoint.bot;
  // The bot's owners pay for all of it.
  const viewer = access.isOwner(viewpoint.member.id) ? undefined : viewpoint.member.id;
  const days = Array.from({ length: DAYS_REPORTED }, (_, back) => dayOf(clock.now() - back * DAY));
  const spending = await Promise.all(
    days.map(async (day) => ({ day, byPerson: await store.spending.byPersonOn(day, viewer) })),
  );
  const here = await sessionHere(viewpoint);
  const others = (await reachableSessions(viewpoint))
    .filter(({ key }) => key !== here.key)
    .sort((a, b) => b.treeUsd - a.treeUsd);
  return {
    sessions: [here, ...others].filter((session) => isUsed(session.usage) || session.treeUsd > 0),
    people: [...(spending[0]?.byPerson ?? [])].sort(([, a], [, b]) => b.usd - a.usd),
    days: spending
      .filter(({ byPerson }) => byPerson.size > 0)
      .map(({ day, byPerson }) => [day, totalOf(byPerson.values())]),
  };
}
