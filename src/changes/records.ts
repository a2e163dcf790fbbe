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

const isUnfinished = ({ moving, check, discarded }: Change): boolean =>
  Boolean(moving) || check?.state === "running" || discarded?.state === "removing";

/** One that is unfinished stays due until `settleDue`, so that a crash cannot leave an old card either. */
export async function saveChange(host: HostContext, change: Change): Promise<Change> {
  const { store, worker } = host;
  if (isUnfinished(change)) await store.changes.saveDue({ id: change.id, worker, dueAt: 0 });
  await store.changes.save(change);
  for (const extension of sharedBy(host).extensions) extension.onSave?.(change);
  return change;
}

/** Once its card is posted, a start has nothing to do for a finished change but to let a discarded one expire. */
export async function settleDue({ store, worker }: HostContext, change: Change): Promise<void> {
  const { id, discarded } = change;
  if (isUnfinished(change)) return;
  await (discarded ? store.changes.saveDue({ id, worker, dueAt: discarded.keptUntil }) : store.changes.removeDue(id));
}

/** The sessions that have a turn running or waiting in the worktree. */
export async function sessionsAtWork({ workload, records }: HostContext, { path }: Worktree): Promise<Session[]> {
  const keys = workload.busyKeys().filter((key) => workload.activityOf(key).mail > 0);
  return (await records.findAll(keys)).filter(({ worktree }) => worktree?.path === path);
}
