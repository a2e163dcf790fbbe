import { DAY } from "../base/clock.ts";
import { Refusal } from "../base/errors.ts";
import type { Change } from "../domain/change.ts";
import { KEPT_DAYS } from "../domain/kept-work.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { postCard } from "../transport/cards.ts";
import { exists } from "../workspace/files/files.ts";
import { Git } from "../workspace/git/git.ts";
import { commitTree } from "../workspace/git/merge-trees.ts";
import { stashesOf } from "../workspace/git/stashes.ts";
import { repositoryOf } from "../workspace/git/worktree-git.ts";
import { removeWorktreeAndBranch } from "../workspace/git/worktrees.ts";
import { keepUndoneTrees } from "../worktrees/kept-work.ts";
import { keepUnversionedWork } from "../worktrees/overwriting.ts";
import { cardKeyOf, showCard } from "./card.ts";
import { saveChange, sessionsAtWork, settleDue, withChange, worktreeOf } from "./records.ts";
import { refuseIfInUse } from "./shared.ts";
import { emptyChange, snapshotsRefOf, takeSnapshot, undoneTreesOf } from "./snapshots.ts";

/** Keeps the worktree's files as a commit on no branch, then removes it. Its sessions have been closed. */
export async function discard(
  host: HostContext,
  session: Session,
  by: string,
  headline?: string,
): Promise<Change["discarded"]> {
  const worktree = worktreeOf(session);
  const change = await withChange(host, worktree, async (known) => {
    if (known?.discarded?.state === "removing") return removeDiscarded(host, known);
    // Closing has removed it if nothing in it was unmerged.
    if (!(await exists(worktree.path))) return known;
    if (known) await refuseIfInUse(host, known);
    if ((await sessionsAtWork(host, worktree)).length > 0)
      throw new Refusal("A turn has just begun in this worktree. `/stop` it, and discard again.");

    const { git, head, from, tree } = await takeSnapshot(host, session, known);
    const empty = await emptyChange(git, worktree, from);
    if (known) await keepUndoneTrees(host, session, git, undoneTreesOf(known));
    await keepUnversionedWork(host, session, worktree);
    const stashes = await stashesOf(host.settings, worktree, await repositoryOf(host.settings, worktree));
    const tips = new Set([head, (await git.commitOf(`refs/heads/${worktree.branch}`)) ?? head, ...stashes]);
    const commit = await commitTree(git, tree, [...tips], `Discarded from ${worktree.branch}\n`);
    const ref = `refs/bobbin-discarded/${empty.id}`;
    await git.run(["update-ref", ref, commit]);
    const sessions = known?.sessions ?? [{ key: session.key }];
    const discarded = { by, headline, ref, keptUntil: host.clock.now() + KEPT_DAYS * DAY, state: "removing" as const };
    return removeDiscarded(host, await saveChange(host, { ...empty, sessions, discarded }));
  });
  await showCard(host, session);
  return change?.discarded;
}

/** The caller holds the change's lock. */
export async function removeDiscarded(host: HostContext, change: Change): Promise<Change> {
  if (change.discarded?.state !== "removing") return change;
  await removeWorktreeAndBranch(host.settings, change.worktree);
  await deleteRef(host, change, snapshotsRefOf(change));
  return saveChange(host, { ...change, discarded: { ...change.discarded, state: "removed" } });
}

/** The caller holds the change's lock. */
export async function expireDiscarded(host: HostContext, change: Change): Promise<void> {
  if (!change.discarded || change.discarded.keptUntil > host.clock.now()) return;
  await deleteRef(host, change, change.discarded.ref);
  if (change.discarded.state === "resumed")
    await settleDue(host, await saveChange(host, { ...change, discarded: undefined }));
  else await removeRecord(host, change);
}

/** A worktree that went with its last session had nothing unmerged, so its card and its snapshots go too. */
export function forgetIfRemoved(host: HostContext, session: Session): Promise<void> {
  return withChange(host, worktreeOf(session), async (change) => {
    if (!change || change.discarded || (await exists(change.worktree.path))) return;
    for (const { place } of change.sessions) {
      if (place) await postCard(host.poster, place, { key: cardKeyOf(change), text: "", buttons: [] });
    }
    if (await exists(change.worktree.repository))
      await keepUndoneTrees(
        host,
        session,
        await Git.open(host.settings, change.worktree.repository),
        undoneTreesOf(change),
      );
    await deleteRef(host, change, snapshotsRefOf(change));
    await removeRecord(host, change);
  });
}

async function removeRecord({ store }: HostContext, { id }: Change): Promise<void> {
  await store.changes.remove(id);
  await store.changes.removeDue(id);
}

async function deleteRef({ settings }: HostContext, { worktree }: Change, ref: string): Promise<void> {
  if (await exists(worktree.repository))
    await (await Git.open(settings, worktree.repository)).run(["update-ref", "-d", ref]);
}
