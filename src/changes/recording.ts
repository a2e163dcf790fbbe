import type { Change } from "../domain/change.ts";
import type { Person } from "../domain/place.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { keepUndoneTrees } from "../worktrees/kept-work.ts";
import { saveChange, withChange, worktreeOf } from "./records.ts";
import { emptyChange, takeSnapshot, undoneTreesOf, withSnapshot } from "./snapshots.ts";

function askerOf({ mails }: Turn): Person | undefined {
  const [asker] = mails.flatMap(
    ({ author, run }) => author ?? (run?.requester.kind === "person" ? run.requester.person : []),
  );
  return asker && { id: asker.id, name: asker.name };
}

/** Stores how the worktree stands, as the work of `turn` if one is given. Stores nothing before its first change. */
export function recordChange(host: HostContext, session: Session, turn?: Turn): Promise<Change | undefined> {
  const worktree = worktreeOf(session);
  return withChange(host, worktree, async (known) => {
    const snapshot = await takeSnapshot(host, session, known);
    const before = known ?? (await emptyChange(snapshot.git, worktree, snapshot.from));
    if (snapshot.tree !== before.tree || snapshot.from !== before.from)
      await keepUndoneTrees(host, session, snapshot.git, undoneTreesOf(before));
    const change = await withSnapshot(before, snapshot, turn);
    if (change === before && !(known && turn)) return known;

    const { key } = session;
    const place =
      (await host.records.threadOf(key)) ?? turn?.place ?? change.sessions.find((each) => each.key === key)?.place;
    const sessions = [{ key, place }, ...change.sessions.filter((each) => each.key !== key)];
    // The conversation has gone on, so a redo must not put an older one in its place.
    const steps = change.steps.map((step) =>
      turn && step.turn?.sessionKey === key ? { ...step, turn: { ...step.turn, undoneAt: undefined } } : step,
    );
    const askedBy = change.askedBy ?? (turn && change !== before ? askerOf(turn) : undefined);
    const discarded = change.discarded && { ...change.discarded, state: "resumed" as const };
    // What a failed undo left behind has just become a step like any other.
    return saveChange(host, { ...change, sessions, steps, askedBy, discarded, moving: undefined });
  });
}
