import type { Change } from "../domain/change.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { keepUndoneTrees } from "../worktrees/kept-work.ts";
import { showCard } from "./card.ts";
import { checkChange } from "./check.ts";
import { recordChange } from "./recording.ts";
import { saveChange, withChange, worktreeOf } from "./records.ts";
import { keepTrees, sizeOf, takeSnapshot, undoneTreesOf } from "./snapshots.ts";

/** Takes a snapshot, checks it unless that has been done, and renews the card. */
export async function refreshChange(
  host: HostContext,
  session: Session,
  signal: AbortSignal,
): Promise<Change | undefined> {
  await recordChange(host, session);
  const change = await checkChange(host, session, signal);
  await showCard(host, session);
  return change;
}

/**
 * Measures the change from `commit` from now on, and forgets its steps. The worktree's HEAD must already have that
 * commit, as after a merge.
 */
export function moveBase(host: HostContext, session: Session, commit: string): Promise<void> {
  return withChange(host, worktreeOf(session), async (change) => {
    if (change) await measureFrom(host, session, change, commit);
  });
}

/** `moveBase`, for a caller that holds the change's lock. */
export async function measureFrom(host: HostContext, session: Session, change: Change, commit: string): Promise<void> {
  const snapshot = await takeSnapshot(host, session, { ...change, from: commit });
  const { from, tree, submodules } = snapshot;
  const size = await sizeOf(snapshot);
  await keepUndoneTrees(host, session, snapshot.git, undoneTreesOf(change));
  await keepTrees(snapshot.git, change, [tree]);
  const afresh = size.files === 0 && { askedBy: undefined, firstCheck: undefined, round: (change.round ?? 0) + 1 };
  await saveChange(host, {
    ...change,
    from,
    tree,
    size,
    submodules,
    steps: [],
    applied: 0,
    fixes: undefined,
    ...afresh,
  });
}
