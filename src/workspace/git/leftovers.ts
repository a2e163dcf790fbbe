import { createHash } from "node:crypto";
import { lstat, readFile, readlink, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { replaceFile, unlessMissing, withFile } from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";
import type { Git } from "./git.ts";
import { gitInside, type Repository } from "./worktree-git.ts";

// Leftovers are the files that a set-up of the base made, rewrote or deleted, and that git does not ignore. They are
// nobody's work until somebody edits one, or gives it to `git add`.

const stampSchema = z.object({
  changedAt: z.number(),
  digest: z.string(),
  /** For a tracked file, the blob that the index had in its place. */
  replaces: z.string().optional(),
});
type Stamp = z.output<typeof stampSchema>;
export type Leftovers = Map<string, Stamp>;

const DELETED: Stamp = { changedAt: 0, digest: "deleted" };

const fileOf = ({ ownDir }: Repository): string => join(ownDir, "bobbin-leftovers.json");
/** Present while a first set-up runs: the paths that had been edited before it. */
const journalOf = ({ ownDir }: Repository): string => join(ownDir, "bobbin-before-set-up.json");

const namesIn = (listing: string): string[] => listing.split("\0").filter(Boolean);
const untrackedIn = async (git: Git): Promise<string[]> =>
  namesIn(await git.run(["ls-files", "-z", "--others", "--exclude-standard"]));
const modifiedIn = async (git: Git): Promise<string[]> => namesIn(await git.run(["ls-files", "-z", "--modified"]));

/** The files that git neither tracks nor ignores. */
export async function untrackedFiles(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
): Promise<string[]> {
  return untrackedIn(await gitInside(settings, worktree, repository));
}

/** Those that are still as the set-up left them. */
export async function leftoversIn(worktree: Worktree, repository: Repository): Promise<Leftovers> {
  const text = await unlessMissing(readFile(fileOf(repository), "utf8"));
  const intact: Leftovers = new Map();
  for (const [path, stamp] of Object.entries(z.record(z.string(), stampSchema).parse(JSON.parse(text ?? "{}"))))
    if ((await stampOf(worktree, path, stamp))?.digest === stamp.digest) intact.set(path, stamp);
  return intact;
}

const save = (repository: Repository, leftovers: Leftovers): Promise<void> =>
  replaceFile(fileOf(repository), JSON.stringify(Object.fromEntries(leftovers)));

/** What the change from `base` to `tree` holds is somebody's work, even once the index no longer says so. */
export async function adoptLeftovers(
  worktree: Worktree,
  repository: Repository,
  base: string,
  tree: string,
): Promise<void> {
  const leftovers = await leftoversIn(worktree, repository);
  if (leftovers.size === 0) return;
  const changed = await repository.git.run(["diff-tree", "-r", "-z", "--no-renames", "--name-only", base, tree, "--"]);
  for (const path of namesIn(changed)) leftovers.delete(path);
  await save(repository, leftovers);
}

interface Occasion {
  isFirst: boolean;
  /** The task has changed what it installs from. What it writes is then work, such as a new package's lock file. */
  followsChange: boolean;
}

/** Runs a set-up, and notes what it leaves over. */
export async function notingLeftovers<T>(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  { isFirst, followsChange }: Occasion,
  setUp: () => Promise<T>,
): Promise<T> {
  const git = await gitInside(settings, worktree, repository);
  const known = await leftoversIn(worktree, repository);
  // After a crash, the files no longer tell what the set-up wrote.
  const journal = isFirst ? await unlessMissing(readFile(journalOf(repository), "utf8")) : undefined;
  const edited = journal
    ? z.array(z.string()).parse(JSON.parse(journal))
    : [...(await untrackedIn(git)), ...(await modifiedIn(git))].filter((path) => !known.has(path));
  if (isFirst) await replaceFile(journalOf(repository), JSON.stringify(edited));
  try {
    return await setUp();
  } finally {
    const isEdited = new Set(edited);
    const isOwn = (path: string): boolean => (followsChange && !isFirst ? known.has(path) : !isEdited.has(path));
    const leftovers: Leftovers = followsChange
      ? new Map([...known].filter(([, { replaces }]) => replaces))
      : await stampTracked(git, worktree, new Set((await modifiedIn(git)).filter(isOwn)));
    for (const path of (await untrackedIn(git)).filter(isOwn)) {
      const stamp = await stampOf(worktree, path);
      if (stamp && stamp !== DELETED) leftovers.set(path, stamp);
    }
    await save(repository, leftovers);
    await rm(journalOf(repository), { force: true });
  }
}

async function stampTracked(git: Git, worktree: Worktree, paths: Set<string>): Promise<Leftovers> {
  const leftovers: Leftovers = new Map();
  const index = paths.size > 0 ? await git.run(["ls-files", "-z", "--stage"]) : "";
  for (const [, replaces, path = ""] of index.matchAll(/\d+ (\w+) \d\t([^\0]+)\0/g)) {
    const stamp = paths.has(path) && (await stampOf(worktree, path));
    if (stamp) leftovers.set(path, { ...stamp, replaces });
  }
  return leftovers;
}

/** Nothing for what is no file, or lies behind a link. */
async function stampOf(worktree: Worktree, name: string, last?: Stamp): Promise<Stamp | undefined> {
  const path = join(await resolveLinks(worktree.path), name);
  if ((await resolveLinks(dirname(path))) !== dirname(path)) return undefined;
  const stats = await unlessMissing(lstat(path));
  if (!stats) return DELETED;
  if (!stats.isFile() && !stats.isSymbolicLink()) return undefined;
  if (stats.ctimeMs === last?.changedAt) return last;
  const hash = createHash("sha256").update(`${stats.mode}\n`);
  if (stats.isSymbolicLink()) hash.update(await readlink(path));
  else
    await withFile(path, async (file) => {
      for await (const chunk of file.createReadStream({ autoClose: false })) hash.update(chunk);
    });
  return { changedAt: stats.ctimeMs, digest: hash.digest("hex") };
}
