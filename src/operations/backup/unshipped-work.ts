import { cp, mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { taskIdOf } from "../../domain/task.ts";
import type { Store } from "../../store/store.ts";
import { sizeOf, snapshotsRefOf } from "../../tasks/changes/snapshots.ts";
import { exists, unlessMissing } from "../../workspace/files/files.ts";
import { Git } from "../../workspace/git/git.ts";
import { changedLfsObjects } from "../../workspace/git/lfs.ts";
import { copyLfsObjects } from "../../workspace/git/private/objects.ts";
import { gitInside, repositoryOf } from "../../workspace/git/worktree-git.ts";
import { moveFiles } from "../../workspace/git/worktree-restore.ts";
import { snapshotWorktree } from "../../workspace/git/worktree-snapshot.ts";
import { createWorktree } from "../../workspace/git/worktrees.ts";
import { PACKS, type SavedRepository, type SavedWorktree } from "./manifest.ts";
import { Scrubber } from "./scrub.ts";

const OWN_REFS = "refs/bobbin-*/**";

/** Packs one repository's worktrees with their whole history, so that they need no remote to come back. */
export async function saveRepository(
  settings: Settings,
  staging: string,
  { path, pack }: Pick<SavedRepository, "path" | "pack">,
  all: Worktree[],
): Promise<SavedRepository> {
  const git = await Git.open(settings, path);
  const worktrees: SavedWorktree[] = [];
  for (const worktree of all) {
    // One that is gone may have left discarded work.
    if (!(await exists(join(worktree.path, ".git")))) continue;
    const repository = await repositoryOf(settings, worktree);
    const head = (await (await gitInside(settings, worktree, repository)).commitOf("HEAD")) ?? worktree.base;
    worktrees.push({ worktree: { ...worktree }, head, tree: await snapshotWorktree(settings, worktree, repository) });
  }
  const listed = await git.run(["for-each-ref", "--format=%(refname) %(objectname)", OWN_REFS]);
  const refs: SavedRepository["refs"] = Object.fromEntries(
    listed.split("\n").flatMap((line) => (line ? [line.split(" ")] : [])),
  );
  const roots = [
    ...Object.values(refs),
    ...worktrees.flatMap(({ worktree, head, tree }) => [worktree.base, head, tree]),
  ];
  const scrubbed = await scrub(git, join(staging, "index"), roots, { refs, worktrees }, all);
  const packed = (id: string): string => scrubbed?.copies[id] ?? id;

  const folder = join(staging, PACKS, String(pack));
  await mkdir(folder, { recursive: true });
  await git.run(
    ["pack-objects", "--quiet", "--revs", "--missing=allow-promisor", join(folder, "pack")],
    `${roots.map(packed).join("\n")}\n`,
  );
  // No server has these yet, and the pack holds only their pointers.
  for (const { worktree, tree } of worktrees) {
    const { commonDir } = await repositoryOf(settings, worktree);
    for (const object of await changedLfsObjects(git, worktree.base, packed(tree)))
      await unlessMissing(cp(join(commonDir, object), join(folder, object)));
  }
  const origin = (await git.attempt(["config", "remote.origin.url"])).stdout.trim();
  return {
    path,
    pack,
    refs,
    worktrees,
    scrubbed,
    origin: settings.secrets.hide(origin.replace(/(?<=^https?:\/\/)[^/]*@/i, "")),
  };
}

async function scrub(
  git: Git,
  indexFile: string,
  roots: string[],
  { refs, worktrees }: Pick<SavedRepository, "refs" | "worktrees">,
  all: Worktree[],
): Promise<SavedRepository["scrubbed"]> {
  const bases = await presentAmong(git, [...new Set(all.map(({ base }) => base))]);
  const scrubber = await Scrubber.open(git, indexFile, roots, bases);
  if (!scrubber) return undefined;
  const others = new Set(Object.values(refs));
  for (const { worktree, head, tree } of worktrees) {
    await scrubber.scrubTree(tree, head);
    const snapshots = refs[snapshotsRefOf({ id: taskIdOf(worktree) })];
    if (snapshots && others.delete(snapshots)) await scrubber.scrubSnapshots(snapshots, head);
  }
  // Such as the snapshots of a worktree that was removed by hand.
  for (const id of others) {
    if ((await git.run(["cat-file", "-t", id])) === "tree") await scrubber.scrubTree(id, await git.run(["mktree"], ""));
  }
  return { files: [...scrubber.leftOut], copies: Object.fromEntries(scrubber.copies), taskIds: all.map(taskIdOf) };
}

async function presentAmong(git: Git, ids: string[]): Promise<string[]> {
  const listed = await git.run(["cat-file", "--batch-check=%(objectname)"], ids.map((id) => `${id}\n`).join(""));
  return listed.split("\n").filter((line) => /^\w+$/.test(line));
}

/** Gives an object's id, or that of its copy without secrets where the repository no longer has the original. */
async function restoredIdsIn(git: Git, { scrubbed }: SavedRepository): Promise<(id: string) => string> {
  const copies = scrubbed?.copies ?? {};
  const present = new Set(await presentAmong(git, Object.keys(copies)));
  return (id) => (present.has(id) ? id : (copies[id] ?? id));
}

/** Points tasks at the snapshots that came back in place of theirs. A check of the original does not count for one. */
export async function followScrubbedTrees(settings: Settings, store: Store, saved: SavedRepository): Promise<void> {
  const git = await Git.open(settings, saved.path);
  const idOf = await restoredIdsIn(git, saved);
  for (const id of saved.scrubbed?.taskIds ?? []) {
    const task = await store.tasks.find(id);
    if (!task) continue;
    const { from, steps, discardedWork } = task;
    const tree = idOf(task.tree);
    await store.tasks.save({
      ...task,
      tree,
      size: tree === task.tree ? task.size : await sizeOf(git, from, tree),
      steps: steps.map((step) => ({ ...step, before: idOf(step.before), after: idOf(step.after) })),
      discardedWork: discardedWork && { ...discardedWork, tree: idOf(discardedWork.tree) },
    });
  }
}

export interface WorktreeOutcome {
  path: string;
  /** `kept`: it is still there. `newer`: its branch has moved on, so the saved files are only under `ref`. */
  result: "restored" | "kept" | "newer";
  ref?: string;
}

/** Adds what is missing, and changes nothing that is there. A missing repository is one of Bobbin's own clones. */
export async function restoreRepository(
  settings: Settings,
  staging: string,
  repository: SavedRepository,
): Promise<WorktreeOutcome[]> {
  const { path, origin, pack, refs, worktrees } = repository;
  const isMissing = !(await exists(join(path, ".git")));
  await mkdir(path, { recursive: true, mode: 0o700 });
  const git = await Git.open(settings, path);
  if (isMissing) await git.run(["init", "--quiet"]);
  if (isMissing && origin) await git.run(["remote", "add", "--", "origin", origin]);
  const packs = await git.run(["rev-parse", "--path-format=absolute", "--git-path", "objects/pack"]);
  const folder = await realpath(join(staging, PACKS, String(pack)));
  await cp(folder, packs, { recursive: true, force: false, filter: (source) => basename(source) !== "lfs" });
  await copyLfsObjects(folder, await realpath(join(packs, "../..")));
  const idOf = await restoredIdsIn(git, repository);
  const present = new Set((await git.run(["for-each-ref", "--format=%(refname)", OWN_REFS])).split("\n"));
  const missing = Object.entries(refs).filter(([ref]) => !present.has(ref));
  await git.run(["update-ref", "--stdin"], missing.map(([ref, id]) => `create ${ref} ${idOf(id)}\n`).join(""));

  const outcomes: WorktreeOutcome[] = [];
  for (const { worktree, head, tree } of worktrees)
    outcomes.push(await restoreWorktree(settings, git, { worktree, head: idOf(head), tree: idOf(tree) }));
  return outcomes;
}

async function restoreWorktree(
  settings: Settings,
  git: Git,
  { worktree, head, tree }: SavedWorktree,
): Promise<WorktreeOutcome> {
  const { path, branch } = worktree;
  // Without it, a second try would take a half-restored worktree for one that was never lost.
  const marker = `${path}.restoring`;
  if ((await exists(path)) && !(await exists(marker))) return { path, result: "kept" };
  const tip = await git.commitOf(`refs/heads/${branch}`);
  if (tip && tip !== head) {
    const ref = `refs/bobbin-kept/${tree.slice(0, 12)}`;
    await git.run(["update-ref", ref, tree]);
    return { path, result: "newer", ref };
  }
  await git.run(["update-ref", `refs/heads/${branch}`, head]);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(marker, "");
  await createWorktree(settings, worktree);
  await moveFiles(settings, worktree, head, tree);
  await rm(marker);
  return { path, result: "restored" };
}
