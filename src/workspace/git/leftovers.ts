import { createHash } from "node:crypto";
import { lstat, readFile, readlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { replaceFile, unlessMissing, withFile } from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";
import { gitInside, type Repository } from "./worktree-git.ts";

// Leftovers are the files that a worktree's first set-up made, and that git does not ignore. They are nobody's work
// until somebody edits one, or gives it to `git add`.

const stampsSchema = z.record(z.string(), z.object({ changedAt: z.number(), digest: z.string() }));
type Stamps = z.output<typeof stampsSchema>;

const fileOf = ({ ownDir }: Repository): string => join(ownDir, "bobbin-leftovers.json");

/** The files that git neither tracks nor ignores. */
export async function untrackedFiles(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
): Promise<string[]> {
  const git = await gitInside(settings, worktree, repository);
  return (await git.run(["ls-files", "-z", "--others", "--exclude-standard"])).split("\0").filter(Boolean);
}

/** Those that are still as the set-up left them. */
export async function leftoversIn(worktree: Worktree, repository: Repository): Promise<Set<string>> {
  const text = await unlessMissing(readFile(fileOf(repository), "utf8"));
  const stamps = stampsSchema.parse(JSON.parse(text ?? "{}"));
  const intact = new Set<string>();
  for (const [path, stamp] of Object.entries(stamps))
    if ((await stampOf(worktree, path, stamp))?.digest === stamp.digest) intact.add(path);
  return intact;
}

/** Runs a set-up. What a later one adds follows from the task's change, such as a new package's lock file. */
export async function notingLeftovers<T>(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  isFirst: boolean,
  setUp: () => Promise<T>,
): Promise<T> {
  const known = await leftoversIn(worktree, repository);
  const listNew = async (): Promise<string[]> => (isFirst ? untrackedFiles(settings, worktree, repository) : []);
  const before = new Set(await listNew());
  try {
    return await setUp();
  } finally {
    const stamps: Stamps = {};
    for (const path of [...known, ...(await listNew()).filter((path) => !before.has(path))]) {
      const stamp = await stampOf(worktree, path);
      if (stamp) stamps[path] = stamp;
    }
    await replaceFile(fileOf(repository), JSON.stringify(stamps));
  }
}

/** Nothing for what is gone, is no file, or lies behind a link. */
async function stampOf(worktree: Worktree, name: string, last?: Stamps[string]): Promise<Stamps[string] | undefined> {
  const path = join(await resolveLinks(worktree.path), name);
  if ((await resolveLinks(dirname(path))) !== dirname(path)) return undefined;
  const stats = await unlessMissing(lstat(path));
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  if (stats.ctimeMs === last?.changedAt) return last;
  const hash = createHash("sha256").update(`${stats.mode}\n`);
  if (stats.isSymbolicLink()) hash.update(await readlink(path));
  else
    await withFile(path, async (file) => {
      for await (const chunk of file.createReadStream({ autoClose: false })) hash.update(chunk);
    });
  return { changedAt: stats.ctimeMs, digest: hash.digest("hex") };
}
