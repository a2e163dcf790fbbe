import { type Dirent, lstatSync, type Stats } from "node:fs";
import { mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { codeOf } from "../../../base/errors.ts";
import { isMissing, removeTree, unlessMissing, unlessPresent, withFile, withParentOpen } from "../../files/files.ts";

// An agent may have made any of these folders, so no link in them is followed.

const LARGEST_FILE_BYTES = 2 ** 28;

export interface Content {
  data: Buffer;
  modified?: Date;
}

/** Synchronous: each confined command asks this some hundred times, and a trip to the thread pool costs more than the call. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export async function entriesOf(folder: string): Promise<Dirent[]> {
  const isFolder = statsOf(folder)?.isDirectory();
  return (isFolder && (await unlessMissing(readdir(folder, { withFileTypes: true })))) || [];
}

/** Anything but a regular file of a sane size counts as missing. */
export async function contentOf(file: string): Promise<Content | undefined> {
  const stats = statsOf(file);
  if (!stats?.isFile() || stats.size > LARGEST_FILE_BYTES) return undefined;
  return unlessMissing(withFile(file, async (opened) => ({ data: await opened.readFile(), modified: stats.mtime })));
}

export async function textOf(file: string): Promise<string | undefined> {
  return (await contentOf(file))?.data.toString();
}

/** Differs after each change of the file, and is empty if there is none. */
export function versionOf(file: string): string {
  const stats = statsOf(file);
  return stats?.isFile() ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : "";
}

/** Makes `folder` and those between it and `root`. Whatever else is in their place goes. */
export async function ensureFolder(root: string, folder: string): Promise<void> {
  let path = root;
  for (const name of relative(root, folder).split(sep)) {
    path = join(path, name);
    if (statsOf(path)?.isDirectory()) continue;
    await removeTree(path);
    await withParentOpen(path, (at) => unlessPresent(mkdir(at)));
  }
}

/**
 * Replaces or removes a file under git's own lock. It leaves the file alone, and gives undefined, if git holds that
 * lock or the file is no longer at the version `expected`. Otherwise it gives the new version.
 */
export function replaceLocked(
  file: string,
  content: Content | undefined,
  expected: string,
): Promise<string | undefined> {
  return withParentOpen(file, async (at) => {
    const lockFile = `${at}.lock`;
    const lock = await open(lockFile, "wx").catch((error: unknown) => {
      if (codeOf(error) !== "EEXIST") throw error;
    });
    if (!lock) return undefined;
    let released = false;
    try {
      if (versionOf(at) !== expected) return undefined;
      if (!expected || !content) await removeTree(file);
      if (!content) return "";
      await lock.writeFile(content.data);
      // Git rereads the files that are as new as the index. A fresh date would hide a quick edit.
      if (content.modified) await lock.utimes(content.modified, new Date(content.modified.getTime() - 1));
      const version = versionOf(lockFile);
      await rename(lockFile, at);
      released = true;
      return version;
    } finally {
      await lock.close();
      if (!released) await rm(lockFile, { force: true });
    }
  });
}
