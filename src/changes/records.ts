import { basename } from "node:path";
import { Refusal } from "../base/errors.ts";
import type { Change } from "../domain/change.ts";
import type { Session, Worktree } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Services } from "../transport/services.ts";
import { sharedBy } from "./shared.ts";

export const changeIdOf = ({ path }: Worktree): string => basename(path);

export function worktreeOf({ worktree }: Session): Worktree {
  if (worktree) return worktree;
  throw new Refusal("This session has no worktree. Use it in a task's thread, or spawn with `worktree: True`.");
}

/** There is none until a turn has changed a file. */
export async function findChange({ store }: Services, { worktree }: Session): Promise<Change | undefined> {
  return worktree && store.changes.find(changeIdOf(worktree));
}

/** One at a time for each worktree. Whatever snapshots it, moves its files or saves its change holds this lock. */
export function withChange<T>(
  host: HostContext,
  worktree: Worktree,
  task: (change: Change | undefined) => Promise<T>,
): Promise<T> {
  const id = changeIdOf(worktree);
  return sharedBy(host).locks.run(id, async () => task(await host.store.changes.find(id)));
}

/** When a start would have something to do for it, if ever. */
function dueAtOf({ moving, check, discarded }: Change): number | undefined {
  if (moving || check?.state === "running" || discarded?.state === "removing") return 0;
  return discarded?.keptUntil;
}

export async function saveChange(host: HostContext, change: Change): Promise<Change> {
  const { store, worker } = host;
  const { id } = change;
  const dueAt = dueAtOf(change);
  // In this order, a crash can only leave a start too much to look at.
  if (dueAt === 0) await store.changes.saveDue({ id, worker, dueAt });
  await store.changes.save(change);
  if (dueAt === undefined) await store.changes.removeDue(id);
  else if (dueAt > 0) await store.changes.saveDue({ id, worker, dueAt });
  for (const extension of sharedBy(host).extensions) extension.onSave?.(change);
  return change;
}

/** The sessions that have a turn running or waiting in the worktree. */
export async function sessionsAtWork({ workload, records }: HostContext, { path }: Worktree): Promise<Session[]> {
  const keys = workload.busyKeys().filter((key) => workload.activityOf(key).mail > 0);
  return (await records.findAll(keys)).filter(({ worktree }) => worktree?.path === path);
}
