import { DAY } from "../../base/clock.ts";
import type { Session } from "../../domain/session.ts";
import { budgetedUsd, type Usage } from "../../domain/usage.ts";
import { canReach, reachableSessions, sessionHere, type Viewpoint } from "../../sessions/reach.ts";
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

/** What its sub-agents have spent that are now out of reach. */
async function privateUsdBelow(viewpoint: Viewpoint, { key, treeUsd, usage }: Session): Promise<number> {
  if (treeUsd <= budgetedUsd(usage)) return 0;
  let usd = 0;
  for (const child of await viewpoint.bot.store.listings.childrenOf(key))
    usd += canReach(viewpoint, child) ? await privateUsdBelow(viewpoint, child) : child.treeUsd;
  return usd;
}

export async function usageReport(viewpoint: Viewpoint): Promise<UsageReport> {
  const { store, clock, access } = viewpoint.bot;
  // The bot's owners pay for all of it.
  const viewer = access.isOwner(viewpoint.member.id) ? undefined : viewpoint.member.id;
  const days = Array.from({ length: DAYS_REPORTED }, (_, back) => dayOf(clock.now() - back * DAY));
  const spending = await Promise.all(
    days.map(async (day) => ({ day, byPerson: await store.spending.byPersonOn(day, viewer) })),
  );
  const here = await sessionHere(viewpoint);
  const asSeen = async (session: Session): Promise<Session> => ({
    ...session,
    treeUsd: session.treeUsd - (await privateUsdBelow(viewpoint, session)),
  });
  const others = await Promise.all(
    (await reachableSessions(viewpoint)).filter(({ key }) => key !== here.key).map(asSeen),
  );
  const sessions = [await asSeen(here), ...others.sort((a, b) => b.treeUsd - a.treeUsd)];
  return {
    sessions: sessions.filter((session) => isUsed(session.usage) || session.treeUsd > 0),
    people: [...(spending[0]?.byPerson ?? [])].sort(([, a], [, b]) => b.usd - a.usd),
    days: spending
      .filter(({ byPerson }) => byPerson.size > 0)
      .map(({ day, byPerson }) => [day, totalOf(byPerson.values())]),
  };
}
