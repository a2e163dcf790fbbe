import { createHash } from "node:crypto";
import { lstat, mkdir, readdir, realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import { tail } from "../../base/text.ts";
import { removeTree, replaceFile, unlessMissing, unlessPresent, withParentOpen } from "./files.ts";
import { makePrivateFolder } from "./private-files.ts";

export const SCRATCH = ".openclaw";
export const TEMPORARY = `${SCRATCH}/tmp`;
const RESULTS = `${SCRATCH}/results`;
const SENT_FILES = `${SCRATCH}/files`;
/** At up to three bytes each, with a prefix, within the 255 bytes of a file name. */
const LONGEST_NAME = 80;

/** Makes a private folder such as `.openclaw/files`, and gives its real path. A link in the way is replaced. */
export async function makeScratchFolder(workspace: string, relDir: string): Promise<string> {
  const root = await realpath(workspace);
  let folder = root;
  for (const name of relDir.split("/")) {
    folder = join(folder, name);
    if ((await unlessMissing(lstat(folder)))?.isDirectory() === false) await removeTree(folder);
    await withParentOpen(folder, (at) => unlessPresent(mkdir(at, 0o700)));
  }
  await put(join(root, SCRATCH, ".gitignore"), "*\n");
  return folder;
}

/** The folder's real path, unless it is missing or a link leads to it. */
export async function findScratchFolder(workspace: string, relDir: string): Promise<string | undefined> {
  let folder = await unlessMissing(realpath(workspace));
  for (const name of relDir.split("/")) {
    if (folder === undefined) break;
    folder = join(folder, name);
    if (!(await unlessMissing(lstat(folder)))?.isDirectory()) return undefined;
  }
  return folder;
}

async function put(path: string, data: string | Buffer): Promise<void> {
  if ((await unlessMissing(lstat(path)))?.isDirectory()) await removeTree(path);
  await replaceFile(path, data, 0o600);
}

/** A session's folders. With a private one, its files go there. */
export interface ScratchScope {
  workspace: string;
  privateFolder?: string;
}

/** Returns the path from the workspace, or the whole path in a private folder. */
async function save(scope: ScratchScope, relDir: string, name: string, data: string | Buffer): Promise<string> {
  const { workspace, privateFolder } = scope;
  const root = privateFolder ? await makePrivateFolder(privateFolder) : workspace;
  const path = join(await makeScratchFolder(root, relDir), name);
  await put(path, data);
  return privateFolder ? path : `${relDir}/${name}`;
}

/** Keeps the whole of a result that was cut. Returns its path. */
export function spillResult(scope: ScratchScope, id: string, text: string): Promise<string> {
  return save(scope, RESULTS, `${/^[\w-]{1,64}$/.test(id) ? id : idFrom(id)}.txt`, text);
}

/** Keeps a file that a person sent. Returns its path. */
export function saveSentFile(scope: ScratchScope, id: string, name: string, data: Buffer): Promise<string> {
  // Pasted images all have the same name, so the content is part of the prefix.
  const prefix = createHash("sha256").update(id).update(data).digest("hex").slice(0, 10);
  const safe = name
    .replace(/^.*[/\\]/s, "")
    .replace(/[^\p{L}\p{N}._-]+/gu, "_")
    .replace(/^\.+$/, "");
  return save(scope, SENT_FILES, `${prefix}-${tail(safe, LONGEST_NAME) || "file"}`, data);
}

/** The sent files and spilled results that Bobbin's own notes in a prompt or a tool result name, from `.openclaw` on. */
export function scratchFilesNamedIn(text: string): string[] {
  const notes =
    /(?:^\[File saved at|truncated; the whole result is in) (?:\/[^\n\]]*?\/)?(\.openclaw\/(?:files|results)\/\w[\p{L}\p{N}._-]*)/gmu;
  return [...text.matchAll(notes)].flatMap(([, path]) => path ?? []);
}

export async function removeScratchFile(workspace: string, path: string): Promise<void> {
  const folder = await findScratchFolder(workspace, dirname(path));
  if (folder) await removeTree(join(folder, basename(path)));
}

/** Removes spilled results, sent files and the sandbox's temporary files last changed before `olderThan`. */
export async function pruneScratch(workspace: string, olderThan: number): Promise<void> {
  for (const relDir of [RESULTS, SENT_FILES, TEMPORARY]) {
    const folder = await findScratchFolder(workspace, relDir);
    if (!folder) continue;
    for (const name of (await unlessMissing(readdir(folder))) ?? []) {
      const stats = await unlessMissing(lstat(join(folder, name)));
      if (stats && stats.mtimeMs < olderThan) await removeTree(join(folder, name));
    }
  }
}
