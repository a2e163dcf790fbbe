import { stepOf } from "../../domain/change.ts";
import type { Mail } from "../../domain/mail.ts";
import { type PullRequest, proposalOf } from "../../domain/pull-request.ts";
import type { Score } from "../../domain/race.ts";
import type { Session } from "../../domain/session.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import type { Shipment } from "../../domain/ship.ts";
import { newTask, type Task, taskIdOf } from "../../domain/task.ts";
import { statusNamed } from "../../domain/task-status.ts";
import { stateOf } from "../../domain/task-transition.ts";
import type { RetiredTables } from "../retired-tables.ts";
import type { Tables } from "../tables.ts";

type OldChange = RetiredTables["changes"];
type OldPull = PullRequest & { move?: { before: string; after: string; from: string; shared: PullRequest["shared"] } };

/** Format 2 told these by the start of a mail's id. The longer prefix comes first. */
const PURPOSES: [string, Mail["purpose"]][] = [
  ["failed-check/", "fix-check"],
  ["pull-request/", "forge-news"],
  ["conflict/base/", "resolve-base"],
  ["conflict/", "resolve-branch"],
];

/** Gathers what format 2 spread over five tables into one record for each task. Those are emptied last. */
export async function gatherTasks(tables: Tables): Promise<void> {
  const { changes, dueChanges, ships, baseUpdates, commitMessages } = tables;
  const shipments = (await tables.shipments.values()).filter(({ isMerged }) => isMerged).sort((a, b) => b.at - a.at);
  for (const change of await changes.values()) {
    if (!(await tables.taskRecords.get(change.id))) await gatherTask(tables, change, shipments);
    await changes.delete(change.id);
  }
  for (const table of [dueChanges, ships, baseUpdates, commitMessages])
    await table.delete(...(await table.all()).map(([key]) => key));
  const pulls: OldPull[] = await tables.pullRequests.values();
  for (const { move, ...pull } of pulls)
    if (move) await tables.pullRequests.set(pull.id, { ...pull, incoming: { cause: pull.id, shared: move.shared } });
  await Promise.all([namePurposes(tables), markReviewers(tables), wordScores(tables)]);
}

async function gatherTask(tables: Tables, old: OldChange, shipments: Shipment[]): Promise<void> {
  const { moving: _, discarded, ...change } = old;
  const found = await tables.sessions.getMany(change.sessions.map(({ key }) => sessionIdOf(key)));
  const sessions = found.filter((session) => session !== undefined);
  const [latest] = sessions;
  const [owner] = sessions.toSorted((a, b) => a.createdAt - b.createdAt);
  const worker = owner?.worker ?? (await tables.dueChanges.get(change.id))?.worker ?? "";
  const { ref = "", keptUntil: until = 0 } = discarded ?? {};
  if (discarded)
    await tables.keptWork.set(`discarded/${change.id}`, {
      id: `discarded/${change.id}`,
      worker,
      until,
      repository: change.worktree.repository,
      ref,
    });
  if (!owner || !latest) return;

  const pull: OldPull | undefined = await tables.pullRequests.get(change.id);
  const shipment = shipments.find(({ sessionKey }) => sessions.some(({ key }) => key === sessionKey));
  const isRemoved = discarded !== undefined && discarded.state !== "resumed";
  const isMerged = isRemoved ? discarded.headline !== undefined : change.size.files === 0 && change.steps.length === 0;
  const branch = change.worktree.baseBranch?.replace(/^refs\/(heads|remotes\/[^/]+)\//, "") ?? "";
  const task: Task = {
    ...newTask(owner, change.worktree, change.from, change.tree, owner.createdAt),
    ...change,
    since: latest.lastTurnAt ?? owner.createdAt,
    preparing: undefined,
    observed: { needsCheck: change.check !== undefined, proposal: proposalOf(pull, change) },
    commitMessage: await tables.commitMessages.get(change.id),
    merged:
      shipment && isMerged
        ? { branch, commit: shipment.commit, subject: shipment.subject, by: shipment.approver }
        : undefined,
    removed: isRemoved ? { by: discarded.by } : undefined,
    discardedWork: discarded && { ref, until, from: change.from, tree: `${ref}^{tree}` },
    // A discarded task's card is drawn again, as it had no Restore.
    card: { number: 0, revision: Number(isRemoved && !isMerged), shownRevision: 0, hasShownMerge: true },
    ...(await workUnderWay(tables, old, latest, pull)),
  };
  await tables.taskRecords.set(task.id, { ...task, state: stateOf(task) });
}

async function workUnderWay(
  tables: Tables,
  change: OldChange,
  latest: Session,
  pull: OldPull | undefined,
): Promise<Partial<Task>> {
  const { id, moving, discarded, sessions } = change;
  const ship = (await tables.ships.values()).find(({ worktree }) => taskIdOf(worktree) === id);
  if (ship) {
    const { worktree: _, move, ...rest } = ship;
    const { outcome } = ship;
    const base = outcome?.kind === "merged" ? outcome.commit : outcome && "on" in outcome ? outcome.on.base : undefined;
    return { operation: { ...rest, kind: "ship" }, move: move && { ...move, cause: ship.id, base } };
  }
  const update = (await tables.baseUpdates.values()).find(({ sessionKey }) =>
    sessions.some(({ key }) => key === sessionKey),
  );
  if (update) {
    const { move, commit: base, ...rest } = update;
    if (move) return { operation: { ...rest, kind: "update" }, move: { ...move, cause: update.id, base } };
    return update.conflict || !change.check ? {} : { check: { tree: change.tree, state: "running" } };
  }
  const step = moving && stepOf(change, moving.direction);
  if (moving && step) {
    const { direction: kind, cause, by, place, transcriptLength } = moving;
    const [before, after] = kind === "undo" ? [step.after, step.before] : [step.before, step.after];
    const request = { id: cause, sessionKey: latest.key, by: { id: "", name: by }, place };
    return { operation: { ...request, kind, transcriptLength }, move: { cause, before, after } };
  }
  if (discarded?.state === "removing") {
    const by = { id: "", name: discarded.by };
    return { operation: { kind: "discard", id, sessionKey: latest.key, by, place: latest.origin } };
  }
  return pull?.move
    ? { move: { cause: id, before: pull.move.before, after: pull.move.after, base: pull.move.from } }
    : {};
}

async function namePurposes({ mail }: Tables): Promise<void> {
  for (const [key, waiting] of await mail.all()) {
    const [, purpose] = PURPOSES.find(([prefix]) => waiting.id.startsWith(prefix)) ?? [];
    if (purpose) await mail.set(key, { ...waiting, purpose });
  }
}

async function markReviewers({ sessions }: Tables): Promise<void> {
  for (const [id, session] of await sessions.all()) {
    const [, reviewId] = /\/worktrees\/review-([\da-f-]{36})$/.exec(session.cwd ?? "") ?? [];
    if (reviewId && session.lineage.length === 0) await sessions.set(id, { ...session, reviewId });
  }
}

/** A later look at a race scores each entrant anew, unless its task is gone. */
async function wordScores({ races, settledRaces }: Tables): Promise<void> {
  const worded = ({ state, ...score }: Score & { state?: string }): Score => {
    if (state === undefined) return score;
    const name = state === "shipped" ? "merged" : state === "discarded" ? "discarded" : "closed";
    return {
      ...score,
      status: statusNamed(name).words,
      isShipped: name === "merged",
      isDiscarded: name === "discarded",
    };
  };
  for (const table of [races, settledRaces]) {
    for (const [id, race] of await table.all())
      await table.set(id, { ...race, entrants: race.entrants.map((each) => ({ ...each, score: worded(each.score) })) });
  }
}
