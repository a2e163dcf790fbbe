import { Refusal } from "../../base/errors.ts";
import { forgeSettingsOf } from "../../config/forge.ts";
import { type Merge, mergeIdOf } from "../../domain/merge.ts";
import { isPrivatePlace, type Place } from "../../domain/place.ts";
import type { Revert } from "../../domain/revert.ts";
import { homeOf } from "../../domain/session.ts";
import { cardKeyOf, isAllMerged, type Merged, type Task } from "../../domain/task.ts";
import { postCard } from "../../transport/cards.ts";
import type { Services } from "../../transport/services.ts";
import { Git } from "../../workspace/git/git.ts";
import type { TaskHost } from "../context.ts";
import { findProject } from "../projects/registry.ts";
import { fetchBase } from "../projects/repository.ts";
import { isRevertedAt } from "../reverts/inverse.ts";
import { mergedCard } from "./card.ts";

type Shipped = Pick<Merge, "project" | "sessionKey" | "place" | "askedBy">;

export async function requireMerge({ store }: Services, id = ""): Promise<Merge> {
  const merge = await store.merges.find(id);
  if (!merge) throw new Refusal("This button has lapsed: Bobbin has no record of that merge. Use git.");
  return merge;
}

/** Tells the task that it is merged, once all that must outlast the task is stored. Harmless when repeated. */
export async function recordMerge(
  host: TaskHost,
  taskId: string,
  shipped: Shipped,
  merged: Merged,
): Promise<Merge | undefined> {
  const task = await host.tasks.get(taskId);
  const { by, commit } = merged;
  const merge = commit ? await saveMerge(host, task, shipped, { ...merged, commit }) : undefined;
  if (task.revert && (await hasReverted(host, task, task.revert, merged)))
    await markReverted(host, task.revert.mergeId, commit ? { by, commit } : {});
  await host.tasks.report(taskId, { type: "merged", merged });
  return merge;
}

/** People may have had the revert's agent mend the change instead. */
async function hasReverted(host: TaskHost, task: Task, revert: Revert, merged: Merged): Promise<boolean> {
  const { branch, commit = task.from } = merged;
  const git = await Git.open(host.settings, task.worktree.repository);
  // A pull request's commit is made by the forge.
  const project = !(await git.commitOf(commit)) && (await findProject(host, task.project));
  if (project) await fetchBase(host, { ...project, base: branch }, host.stopping);
  return Boolean(await git.commitOf(commit)) && isRevertedAt(git, revert, commit);
}

async function saveMerge(
  host: TaskHost,
  task: Task,
  { project, sessionKey, place, askedBy }: Shipped,
  merged: Merged & { commit: string },
): Promise<Merge> {
  const { settings, store, sessions, worker, clock } = host;
  const id = mergeIdOf(project, merged.commit);
  const places = uniquePlaces([place, ...task.sessions.flatMap((each) => each.place ?? [])]);
  const homes = (await sessions.findAll([sessionKey, task.sessionKey])).map(homeOf);
  const key = isAllMerged({ ...task, merged }) ? cardKeyOf(task) : `merge/${id}`;
  const merge = (await store.merges.find(id)) ?? {
    ...{ ...merged, id, worker, project, askedBy, taskId: task.id, sessionKey, place },
    ...{ isPrivate: [...places, ...homes].some(isPrivatePlace), card: { key, places } },
  };
  await store.merges.save(merge);
  if (forgeSettingsOf(settings, { id: project })) {
    await store.mergeWatches.save({ id, worker, since: clock.now() });
    host.reconcilers.merge.soon(id);
  }
  return merge;
}

const uniquePlaces = (places: Place[]): Place[] => [...new Map(places.map((each) => [each.channelId, each])).values()];

export function updateMerge(
  host: TaskHost,
  id: string,
  changesTo: (merge: Merge) => Partial<Merge>,
): Promise<Merge | undefined> {
  return host.locks.merges.run(id, async () => {
    const known = await host.store.merges.find(id);
    const merge = known && { ...known, ...changesTo(known) };
    if (merge) await host.store.merges.save(merge);
    return merge;
  });
}

/** Rewrites its card, which the task may have left behind long ago. */
export async function markReverted(host: TaskHost, id: string, how: NonNullable<Merge["reverted"]>): Promise<void> {
  const merge = await updateMerge(host, id, ({ reverted = how }) => ({ reverted }));
  if (!merge) return;
  const card = { key: merge.card.key, ...mergedCard(merge, merge), inPlace: true };
  // A run that read the record earlier must not draw over this.
  await host.reconcilers.task.exclusively(merge.taskId, async () => {
    for (const place of merge.card.places) await postCard(host.poster, place, card);
  });
}
