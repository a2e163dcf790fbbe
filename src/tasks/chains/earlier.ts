import type { Follows } from "../../domain/chain.ts";
import { checkOf } from "../../domain/change.ts";
import { privatePlaceOf, type Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import { statusOf } from "../../domain/task-status.ts";
import type { Services } from "../../transport/services.ts";

export type Seen = Pick<Follows, "state" | "reason"> & { earlier?: Task };

/** A private task's change may go only to the place that it was asked from, or to its own thread. */
export async function isHiddenFrom({ store }: Services, follower: Session, earlier: Task): Promise<boolean> {
  const own = privatePlaceOf(follower);
  for (const key of new Set([earlier.sessionKey, ...earlier.sessions.map((each) => each.key)])) {
    const session = await store.sessions.find(key);
    const home = session && privatePlaceOf(session);
    const thread = earlier.sessions.find((each) => each.key === key)?.place?.channelId;
    if (home && (own === undefined || (own !== home && own !== thread))) return true;
  }
  return false;
}

/** How the earlier task stands now. It reads only the store, so the front can ask too. */
export async function lookAtEarlier(services: Services, task: Task, follows: Follows): Promise<Seen> {
  const { store } = services;
  if (follows.state === "merged") return { state: "merged" };
  const [earlier, session] = await Promise.all([store.tasks.find(follows.task), store.sessions.find(task.sessionKey)]);
  if (!earlier) return { state: "gone" };
  if (earlier.state === "merged" || (earlier.merges ?? 0) > follows.merges) return { state: "merged" };
  if (earlier.removed) return { state: "gone" };
  if (earlier.operation?.kind === "ship" && earlier.operation.how === "merge") return { state: "merging", earlier };
  if (session && (await isHiddenFrom(services, session, earlier))) return { state: "private" };
  return { ...stateOfOpen(earlier, follows), earlier };
}

function stateOfOpen(earlier: Task, { standsOn }: Follows): Seen {
  const { name, section, words } = statusOf(earlier);
  // These ask for a person in their own thread, and then go on.
  const isPaused = name === "asking" || name === "limit-needs-you";
  const isAtRest = name === "pull-request-pending" || (section === "needs-you" && !isPaused);
  if (!isAtRest) return { state: "pending" };
  const isFinished = (earlier.lastTurn?.status ?? "success") === "success" && name !== "held-up" && !earlier.conflicts;
  const hasPassed = !earlier.observed.needsCheck || checkOf(earlier)?.state === "passed";
  const hasChange = earlier.size.files > 0;
  if (isFinished && hasPassed && hasChange) return { state: standsOn?.tree === earlier.tree ? "pending" : "ready" };
  if (standsOn) return { state: hasChange ? "pending" : "gone" };
  return { state: "stuck", reason: `Its card says: ${words}.` };
}
