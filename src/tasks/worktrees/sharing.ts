import type { Session, Worktree } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import type { Turn } from "../../runtimes/runtime.ts";

/** The keys of the other sessions that still need the worktree. */
export async function othersUsing(
  { store, sessions, workload }: HostContext,
  { key, worker }: Session,
  worktree: Worktree,
): Promise<string[]> {
  const keys: string[] = [];
  for (const other of await store.listings.inWorktree(worker, worktree)) {
    if (other.key === key) continue;
    if (!other.archivedAt || workload.isBusy(other.key) || (await sessions.threadOf(other.key))) keys.push(other.key);
  }
  return keys;
}

/** The session that the worktree was made for, or the oldest that is left. */
export async function ownerOf(
  { store, worker }: HostContext,
  worktree: Worktree,
  besides?: string,
): Promise<Session | undefined> {
  const sessions = await store.listings.inWorktree(worker, worktree);
  return sessions
    .filter(({ key }) => key !== besides)
    .sort((a, b) => a.createdAt - b.createdAt || a.depth - b.depth)[0];
}

/** A sub-agent with no thread, in its requester's worktree, leaves the check to the turn that gets its report. */
export async function worksForRequester({ sessions }: HostContext, { session, place }: Turn): Promise<boolean> {
  const [requester] = place ? [] : await sessions.findAll(session.lineage.slice(0, 1));
  return requester?.worktree?.path === session.worktree?.path;
}
