import type { Stats } from "node:fs";
import { lstat, readdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { codeOf } from "../../base/errors.ts";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists, holdsFiles, isMissing, removeTree, unlessMissing } from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";
import { SCRATCH } from "../files/scratch.ts";
import { leftoversIn } from "./leftovers.ts";
import { withScratchIndex } from "./scratch-index.ts";
import { Submodules } from "./submodules.ts";
import { gitInside, type Repository, repositoryOf } from "./worktree-git.ts";

// What lies in a worktree and in no snapshot. All paths are from the worktree's top.

const IGNORED = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];

/** Files are dated by a coarser clock. */
const DISK_CLOCK_LAG_MS = 10;
/** Tools write these among what is installed whenever they run. */
const CACHE_FOLDER = /^(__pycache__|\.cache|\.vite|\.vite-temp)$/;
/** Tools also write all over these, and a set-up makes them anew. */
const PACKAGE_FOLDER = /(^|\/)(node_modules|\.?venv)(\/|$)/;

/** What a project's `copy` and `setup` put there, and can put there again. */
const installedSchema = z.object({
  made: z.array(z.string()).default([]),
  /** Each copied path, with the time of its last change. */
  copied: z.record(z.string(), z.number()).default({}),
  /** When each set-up began and ended. */
  runs: z.array(z.tuple([z.number(), z.number()])).default([]),
});
type Installed = z.output<typeof installedSchema>;

const installedFileOf = ({ ownDir }: Repository): string => join(ownDir, "bobbin-installed.json");

const namesIn = (listing: string): string[] => listing.split("\0").filter(Boolean);

async function readInstalled(repository: Repository): Promise<Installed> {
  const text = await unlessMissing(readFile(installedFileOf(repository), "utf8"));
  return installedSchema.parse(JSON.parse(text || "{}"));
}

async function ignoredPathsIn(settings: Settings, worktree: Worktree, repository: Repository): Promise<string[]> {
  const git = await gitInside(settings, worktree, repository);
  const paths = namesIn(await git.run(IGNORED)).map((path) => path.replace(/\/$/, ""));
  // Git lists a folder of nothing but ignored files together with those.
  const folders = new Set(paths.map(dirname));
  return paths.filter((path) => !folders.has(path) && !path.split("/").includes(SCRATCH));
}

/** Runs `install`, and notes the ignored paths that it adds. `copied` are those that it copies from the checkout. */
export async function notingInstalled<T>(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  copied: string[],
  install: () => Promise<T>,
): Promise<T> {
  const before = new Set([...(await ignoredPathsIn(settings, worktree, repository)), ...copied]);
  const began = Date.now() - DISK_CLOCK_LAG_MS;
  try {
    return await install();
  } finally {
    const installed = await readInstalled(repository);
    installed.runs.push([began, Date.now() + 1]);
    const added = (await ignoredPathsIn(settings, worktree, repository)).filter((path) => !before.has(path));
    installed.made = [...new Set([...installed.made, ...added])];
    for (const path of copied) installed.copied[path] = await lastChangeOf(join(worktree.path, path));
    await writeFile(installedFileOf(repository), JSON.stringify(installed));
  }
}

/** Removes the ignored paths that set-ups made. One in which anybody else has written a file stays whole. */
export async function removeInstalled(settings: Settings, worktree: Worktree, repository: Repository): Promise<void> {
  const { made, runs } = await readInstalled(repository);
  const ignored = new Set(await ignoredPathsIn(settings, worktree, repository));
  const root = await resolveLinks(worktree.path);
  for (const path of made) {
    if (!ignored.has(path) || !(await statsInside(worktree, path))) continue;
    if (await isInstalled(join(root, path), runs)) await removeTree(join(root, path));
  }
}

/** Whether every file there was last written during a set-up. That may leave folders which nobody can read. */
async function isInstalled(path: string, runs: Installed["runs"]): Promise<boolean> {
  try {
    const stats = await lstat(path);
    if (!stats.isDirectory()) return runs.some(([began, ended]) => began <= stats.ctimeMs && stats.ctimeMs <= ended);
    for (const name of await readdir(path))
      if (!CACHE_FOLDER.test(name) && !(await isInstalled(join(path, name), runs))) return false;
    return true;
  } catch (error) {
    if (isMissing(error) || codeOf(error) === "EACCES") return true;
    throw error;
  }
}

/** The paths from `copy` that have been changed since. */
export async function editedCopiesIn(worktree: Worktree, repository: Repository): Promise<string[]> {
  const edited: string[] = [];
  for (const [path, at] of Object.entries((await readInstalled(repository)).copied))
    if ((await statsInside(worktree, path)) && at !== (await lastChangeOf(join(worktree.path, path))))
      edited.push(path);
  return edited;
}

/** What removing the worktree would destroy although its snapshot is kept: ignored files, and edits in submodules. */
export async function unversionedWorkIn(settings: Settings, worktree: Worktree): Promise<string[]> {
  if (!(await exists(join(worktree.path, ".git"))) || !(await exists(worktree.repository))) return [];
  const repository = await repositoryOf(settings, worktree);
  const { made, copied, runs } = await readInstalled(repository);
  const editedCopies = await editedCopiesIn(worktree, repository);
  const { edited } = await new Submodules(worktree, repository).inspect(worktree.base);
  const ignored = await ignoredPathsIn(settings, worktree, repository);
  const isWithin = (paths: string[], path: string): boolean => paths.some((each) => `${path}/`.startsWith(`${each}/`));
  const work: string[] = [];
  for (const path of new Set([...Object.keys(copied), ...ignored, ...edited.map((each) => each.replace(/\/$/, ""))])) {
    const full = join(worktree.path, path);
    const stats = await statsInside(worktree, path);
    if (!stats || isWithin(work, path)) continue;
    if (isWithin(Object.keys(copied), path) && !editedCopies.includes(path)) continue;
    if (isWithin(made, path) && !(path in copied)) {
      const isDisposable = PACKAGE_FOLDER.test(path) || CACHE_FOLDER.test(basename(path));
      if (!isDisposable && !(await isInstalled(full, runs))) work.push(path);
    } else if (!stats.isDirectory() || (await holdsFiles(full))) work.push(path);
  }
  return work;
}

/** What a move of the files between two trees would overwrite, and neither tree has. Leftovers are no loss. */
export async function filesInTheWay(
  settings: Settings,
  worktree: Worktree,
  from: string,
  to: string,
): Promise<string[]> {
  const repository = await repositoryOf(settings, worktree);
  const leftovers = await leftoversIn(worktree, repository);
  return withScratchIndex(settings, worktree, repository, async (git) => {
    const listing = await git.run([
      "diff-tree",
      "-r",
      "-z",
      "--no-renames",
      "--ignore-submodules",
      "--name-only",
      from,
      to,
      "--",
    ]);
    const touched = namesIn(listing);
    const folders = new Set(
      touched.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
    );
    const [files, foldersInTheWay]: [string[], string[]] = [[], []];
    for (const path of new Set([...touched, ...folders])) {
      const stats = leftovers.has(path) ? undefined : await statsInside(worktree, path);
      if (stats?.isFile() || stats?.isSymbolicLink()) files.push(path);
      else if (stats?.isDirectory() && !folders.has(path)) foldersInTheWay.push(path);
    }
    if (files.length === 0) return foldersInTheWay;
    // Only their ids are needed, and an ignored file's content must not enter the repository.
    await git.run(["update-index", "--add", "--info-only", "-z", "--stdin"], files.map((path) => `${path}\0`).join(""));
    const differing = async (tree: string): Promise<string[]> =>
      namesIn(
        await git.run(["diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=d", tree, "--"]),
      );
    const unlikeTarget = new Set(await differing(to));
    return [...(await differing(from)).filter((path) => unlikeTarget.has(path)), ...foldersInTheWay];
  });
}

/** Undefined where it is missing, or a link leads to it. */
async function statsInside({ path: root }: Worktree, path: string): Promise<Stats | undefined> {
  const full = join(await resolveLinks(root), path);
  return (await resolveLinks(dirname(full))) === dirname(full) ? unlessMissing(lstat(full)) : undefined;
}

/** Of a folder, the latest of all that it holds. */
export async function lastChangeOf(path: string): Promise<number> {
  const stats = await unlessMissing(lstat(path));
  let latest = stats?.mtimeMs ?? 0;
  for (const name of stats?.isDirectory() ? await readdir(path) : [])
    latest = Math.max(latest, await lastChangeOf(join(path, name)));
  return latest;
}
