import { Refusal } from "../../base/errors.ts";
import type { Session } from "../../domain/session.ts";
import { whyNotNow } from "../../domain/task-actions.ts";
import type { Asker } from "../../sessions/parts.ts";
import type { Store } from "../../store/store.ts";
import { findTask } from "../records.ts";
import { PLANS } from "./contract.ts";

/** Has a session plan first, and with it all who could change its files. */
export async function requirePlan({ bot, member }: Asker, session: Session): Promise<void> {
  const { store, sessions } = bot;
  const task = await findTask(bot, session);
  const reason = task && whyNotNow(task, "plan.require");
  if (reason) throw new Refusal(reason);

  const sharing = session.worktree ? await store.listings.inWorktree(session.worker, session.worktree) : [];
  const all = await withDescendants(store, [session, ...sharing]);
  for (const [key, each] of all) {
    const isInherited = key !== session.key && each.lineage.some((ancestor) => all.has(ancestor));
    await sessions.workerOf(each, PLANS).begin({ key, isInherited, by: member.name });
  }
}

/** By key. */
async function withDescendants({ listings }: Store, tops: Session[]): Promise<Map<string, Session>> {
  const all = new Map(tops.map((session) => [session.key, session]));
  // A map's iterator also visits what is added meanwhile.
  for (const key of all.keys()) for (const child of await listings.childrenOf(key)) all.set(child.key, child);
  return all;
}
