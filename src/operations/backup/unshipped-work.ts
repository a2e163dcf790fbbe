import { cp, mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists, unlessMissing } from "../../workspace/files/files.ts";
import { Git } from "../../workspace/git/git.ts";
import { changedLfsObjects } from "../../workspace/git/lfs.ts";
import { copyLfsObjects } from "../../workspace/git/private/objects.ts";
import { gitInside, repositoryOf } from "../../workspace/git/worktree-git.ts";
import { moveFiles } from "../../workspace/git/worktree-restore.ts";
import { snapshotWorktree } from "../../workspace/git/worktree-snapshot.ts";
import { createWorktree } from "../../workspace/git/worktrees.ts";
import { PACKS, type SavedRepository, type SavedWorktree } from "./manifest.ts";

const OWN_REFS = "refs/bobbin-*/**";

/** Packs one repository's worktrees with their whole history, so that they need no remote to come back. */
export async function saveRepository(
  settings: Settings,
  staging: string,
  { path, pack }: Pick<SavedRepository, "path" | "pack">,
  present: Worktree[],
): Promise<SavedRepository> {
  const git = await Git.open(settings, path);
  const worktrees: SavedWorktree[] = [];
  for (const worktree of present) {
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

  const folder = join(staging, PACKS, String(pack));
  await mkdir(folder, { recursive: true });
  await git.run(
    ["pack-objects", "--quiet", "--revs", "--missing=allow-promisor", join(folder, "pack")],
    `${roots.join("\n")}\n`,
  );
  // No server has these yet, and the pack holds only their pointers.
  for (const { worktree, tree } of worktrees) {
    const { commonDir } = await repositoryOf(settings, worktree);
    for (const object of await changedLfsObjects(git, worktree.base, tree))
      await unlessMissing(cp(join(commonDir, object), join(folder, object)));
  }
  const origin = (await git.attempt(["config", "remote.origin.url"])).stdout.trim();
  return { path, pack, refs, worktrees, origin: settings.secrets.hide(origin.replace(/(?<=^https?:\/\/)[^/]*@/i, "")) };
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
  { path, origin, pack, refs, worktrees }: SavedRepository,
): Promise<WorktreeOutcome[]> {
  const isMissing = !(await exists(join(path, ".git")));
  await mkdir(path, { recursive: true, mode: 0o700 });
  const git = await Git.open(settings, path);
  if (isMissing) await git.run(["init", "--quiet"]);
  if (isMissing && origin) await git.run(["remote", "add", "--", "origin", origin]);
  const packs = await git.run(["rev-parse", "--path-format=absolute", "--git-path", "objects/pack"]);
  const folder = await realpath(join(staging, PACKS, String(pack)));
  await cp(folder, packs, { recursive: true, force: false, filter: (source) => basename(source) !== "lfs" });
  await copyLfsObjects(folder, await realpath(join(packs, "../..")));
  const present = new Set((await git.run(["for-each-ref", "--format=%(refname)", OWN_REFS])).split("\n"));
  const missing = Object.entries(refs).filter(([ref]) => !present.has(ref));
  await git.run(["update-ref", "--stdin"], missing.map(([ref, id]) => `create ${ref} ${id}\n`).join(""));

  const outcomes: WorktreeOutcome[] = [];
  for (const saved of worktrees) outcomes.push(await restoreWorktree(settings, git, saved));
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
