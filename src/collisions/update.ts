import { Refusal, ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { quote } from "../base/text.ts";
import { showCard } from "../changes/card.ts";
import { checkChange, stopChecks } from "../changes/check.ts";
import { handToAgent } from "../changes/fixes.ts";
import { projectOf } from "../changes/project.ts";
import { changeIdOf, findChange, sessionsAtWork, withChange, worktreeOf } from "../changes/records.ts";
import { measureFrom } from "../changes/refresh.ts";
import { refuseIfInUse, sharedBy } from "../changes/shared.ts";
import { takeSnapshot } from "../changes/snapshots.ts";
import type { Change } from "../domain/change.ts";
import type { BaseUpdate } from "../domain/collision.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { type Base, fetchBase } from "../projects/repository.ts";
import { conflictProblem, movedTo, namedFiles, refuseIfMarked } from "../shipping/conflicts.ts";
import { keepInReflog, standOn } from "../shipping/new-base.ts";
import { mergeTrees } from "../workspace/git/merge-trees.ts";
import type { UpdateRequest } from "./contract.ts";

/** Puts the worktree on the latest base with its change on top, as a merge that was handed back does. */
export async function updateBase(host: HostContext, session: Session, request: UpdateRequest): Promise<void> {
  const worktree = worktreeOf(session);
  const project = await projectOf(host, session);
  if (!project) throw new Refusal("This button has lapsed: its project has been removed.");
  await requireFree(host, await findChange(host, session));
  const base = await fetchBase(host, project);
  // Before the check is stopped, so that a second tap leaves the first one's check running.
  await withChange(host, worktree, (change) => planUpdate(host, session, change, base));

  stopChecks(host, (each) => each.worktree?.path === worktree.path);
  const update = await sharedBy(host).checkLocks.run(changeIdOf(worktree), () =>
    withChange(host, worktree, async (change) => {
      const { cause: id, by, place } = request;
      const plan = await planUpdate(host, session, change, base);
      const planned = { ...plan, id, by, place, worker: host.worker, sessionKey: session.key };
      await host.store.collisions.saveUpdate(planned);
      return move(host, session, change, planned);
    }),
  );
  await windUp(host, session, update);
}

/** Finishes the updates that the last process left halfway. No turn may start before that. */
export async function finishUpdates(host: HostContext): Promise<void> {
  const { store, records, worker, log } = host;
  for (const update of await store.collisions.listUpdates()) {
    if (update.worker !== worker) continue;
    try {
      const session = await records.get(update.sessionKey);
      await windUp(
        host,
        session,
        await withChange(host, worktreeOf(session), (change) => move(host, session, change, update)),
      );
    } catch (error) {
      if (error instanceof ShuttingDown) throw error;
      log.warn({ err: error, session: update.sessionKey }, "An update could not be finished.");
      await store.collisions.removeUpdate(update.id);
      const text = error instanceof Refusal ? error.message : "The update was not finished. Tap Update again.";
      await host.poster.post(`update/${update.id}/stuck`, update.place, { kind: "notice", text: `⚠️ ${text}` });
    }
  }
}

async function requireFree(host: HostContext, change: Change | undefined): Promise<Change> {
  if (!change || (change.discarded && change.discarded.state !== "resumed"))
    throw new Refusal("This button has lapsed: its worktree is gone.");
  if ((await sessionsAtWork(host, change.worktree)).length > 0)
    throw new Refusal("A turn is running in this worktree. Wait for it, or `/stop` it, and then update.");
  if (change.moving) throw new Refusal("An undo or a redo is not finished. Finish it, and then update.");
  await refuseIfInUse(host, change);
  return change;
}

/** It changes nothing. What was edited by hand since the card is part of the change. */
async function planUpdate(
  host: HostContext,
  session: Session,
  change: Change | undefined,
  { branch, commit }: Base,
): Promise<Pick<BaseUpdate, "branch" | "commit" | "move" | "conflict">> {
  const { git, from, tree: before } = await takeSnapshot(host, session, await requireFree(host, change));
  if (commit === from) throw new Refusal(`This task already has the latest ${quote(branch)}.`);
  await refuseIfMarked(git, before);
  const { tree: after, conflict } = await mergeTrees(git, from, before, commit);
  return { branch, commit, move: { before, after }, conflict };
}

/** Each part is harmless when repeated. The caller holds the change's lock, which keeps turns waiting. */
async function move(
  host: HostContext,
  session: Session,
  change: Change | undefined,
  update: BaseUpdate,
): Promise<BaseUpdate> {
  const { settings, store } = host;
  if (!change || !update.move) return update;
  try {
    await keepInReflog(settings, change.worktree, update.move.before);
    await standOn(host, session, change.worktree, update.commit, update.move);
    await measureFrom(host, session, change, update.commit);
  } catch (error) {
    if (error instanceof ShuttingDown) throw error;
    // Taken up at the next start, it would move files that have been worked on since.
    await store.collisions.removeUpdate(update.id);
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(`The worktree could not move to the new base. ${error.message} Mend that, and tap Update again.`);
  }
  await tell(host, session, change, update);
  const moved = { ...update, move: undefined };
  await store.collisions.saveUpdate(moved);
  return moved;
}

async function tell(host: HostContext, session: Session, change: Change, update: BaseUpdate): Promise<void> {
  const { by, place, branch, conflict } = update;
  const id = `update/${update.id}`;
  const done = `${quote(by.name, 60)} brought in the latest ${quote(branch, 60)}.`;
  const text = conflict
    ? `🔀 ${done} It conflicts in ${namedFiles(conflict.paths)}, which goes to the agent.`
    : `🔄 ${done}`;
  await host.poster.post(id, place, { kind: "notice", text });
  const note = `[${movedTo(branch)}]`;
  for (const { key } of await host.records.findAll(change.sessions.map(({ key }) => key))) {
    if (conflict && key === session.key) continue;
    await host.records.update(key, ({ notes = [] }) => ({ notes: notes.at(-1) === note ? notes : [...notes, note] }));
  }
  if (conflict)
    await handToAgent(host, session, { id, text: conflictProblem(branch, conflict.report), payer: by.id, place });
}

/** The record goes last, so that a crash leaves neither an old card nor files that nobody checks. */
async function windUp(host: HostContext, session: Session, { id, conflict }: BaseUpdate): Promise<void> {
  const { store, log } = host;
  await showCard(host, session);
  // The turn that resolves a conflict ends with a check.
  if (conflict) return store.collisions.removeUpdate(id);
  const checking = async (): Promise<void> => {
    if ((await sessionsAtWork(host, worktreeOf(session))).length === 0) {
      await checkChange(host, session, sharedBy(host).shutdown.signal);
      await showCard(host, session);
    }
    await store.collisions.removeUpdate(id);
  };
  inBackground(log, "checking an updated change", checking());
}
