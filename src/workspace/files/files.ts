import { randomUUID } from "node:crypto";
import { constants, type Stats } from "node:fs";
import {
  chmod,
  type FileHandle,
  lstat,
  mkdir,
  open,
  readdir,
  readlink,
  rename,
  rm,
  rmdir,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { codeOf, Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";

/** Linux: opens what may not be read. Node has no name for it. */
const O_PATH = 0o10000000;

export function isMissing(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

/** What `work` gives, or undefined if its file does not exist. */
export async function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export async function unlessPresent(creation: Promise<unknown>): Promise<void> {
  try {
    await creation;
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

export async function exists(path: string): Promise<boolean> {
  return (await unlessMissing(lstat(path))) !== undefined;
}

/**
 * Works on a path whose symlinks are already resolved. A running command could swap one of its folders for a link
 * between that check and the use, so on Linux the parent is held open and `work` gets a path through that handle.
 */
export async function withParentOpen<T>(path: string, work: (path: string) => Promise<T>): Promise<T> {
  if (process.platform !== "linux") return work(path);
  const parent = await open(dirname(path), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const held = `/proc/self/fd/${parent.fd}`;
    // A deleted folder has another name too, but nothing can be found or made in it.
    const isMoved = (await readlink(held)) !== dirname(path) && (await parent.stat()).nlink > 0;
    if (isMoved) throw new Refusal(`${quote(path)} was moved while in use.`);
    return await work(join(held, basename(path)));
  } finally {
    await parent.close();
  }
}

/** Opens a regular file. It does not follow a link, nor wait for a FIFO's writer. */
export async function withFile<T>(path: string, work: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await withParentOpen(path, (at) =>
    open(at, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK),
  );
  try {
    const stats = await file.stat();
    if (stats.isFile()) return await work(file);
    throw new Refusal(`${quote(basename(path))} is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`);
  } finally {
    await file.close();
  }
}

/** Returns the folders that it had to make, outermost first. */
export async function makeFolders(folder: string): Promise<string[]> {
  if (await exists(folder)) return [];
  const made = await makeFolders(dirname(folder));
  await withParentOpen(folder, (at) => unlessPresent(mkdir(at)));
  return [...made, folder];
}

/** All or nothing, and never through a link. Without `mode`, the umask decides. */
export function replaceFile(path: string, data: string | Buffer, mode?: number): Promise<void> {
  return withParentOpen(path, async (at) => {
    const temporary = join(dirname(at), `.bobbin-${randomUUID()}`);
    const file = await open(temporary, "wx", mode);
    try {
      await file.writeFile(data);
      if (mode !== undefined) await file.chmod(mode);
      await rename(temporary, at);
    } finally {
      await file.close();
      await rm(temporary, { force: true });
    }
  });
}

/** Removes a file, a link or a whole folder, even a read-only one, and follows no link. */
export async function removeTree(path: string): Promise<void> {
  // Something else may be removing it too.
  await unlessMissing(removeExisting(path));
}

async function removeExisting(path: string): Promise<void> {
  const stats = await lstat(path);
  if (!stats.isDirectory()) return withParentOpen(path, (at) => rm(at, { force: true }));
  if (!isOpenToOwner(stats)) await makeWritable(path);
  for (const name of await readdir(path)) await removeTree(join(path, name));
  await withParentOpen(path, (at) => rmdir(at));
}

/** Faster than `removeTree`, for a folder in which no process is at work any more. */
export async function removeOwnFolder(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    if (codeOf(error) !== "EACCES") throw error;
    await makeAllWritable(path);
    await rm(path, { recursive: true, force: true });
  }
}

const isOpenToOwner = ({ mode }: Stats): boolean => (mode & 0o700) === 0o700;

/** Only root can empty a read-only folder, such as those of Go's module cache. */
async function makeWritable(folder: string): Promise<void> {
  if (process.platform !== "linux") return chmod(folder, 0o700);
  // Through a handle, as `chmod` would follow a link that has taken the folder's place.
  const held = await open(folder, O_PATH | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  await chmod(`/proc/self/fd/${held.fd}`, 0o700).finally(() => held.close());
}

/** A removal that has failed may still be deleting, so whatever is gone is passed over. */
async function makeAllWritable(folder: string): Promise<void> {
  const stats = await unlessMissing(lstat(folder));
  if (!stats?.isDirectory()) return;
  if (!isOpenToOwner(stats)) await unlessMissing(makeWritable(folder));
  for (const entry of (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? []) {
    if (entry.isDirectory()) await makeAllWritable(join(folder, entry.name));
  }
}

/** Whether there is anything but folders in it. */
export async function holdsFiles(folder: string): Promise<boolean> {
  for (const entry of (await unlessMissing(readdir(folder, { withFileTypes: true }))) ?? []) {
    if (!entry.isDirectory() || (await holdsFiles(join(folder, entry.name)))) return true;
  }
  return false;
}

/** Leaves a file that exists as it is. */
export function createEmpty(file: string): Promise<void> {
  return withParentOpen(file, (at) => unlessPresent(writeFile(at, "", { flag: "wx" })));
}
