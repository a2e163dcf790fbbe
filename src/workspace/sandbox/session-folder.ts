import { mkdir, readdir, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import type { Settings } from "../../config/settings.ts";
import { removeTree, unlessMissing } from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";

export const REFUSED_HOSTS_FILE = "refused-hosts";
/** What Bobbin last wrote in the session's HOME. */
export const HOME_RECORD = "home.json";
/** Present while the HOME lacks its package caches. */
export const CACHES_DROPPED = "caches-dropped";
/** An agent's conversation lies beside these, and outlasts them. */
const DISPOSABLE = [HOME_RECORD, CACHES_DROPPED, "home", "tmp", "cache", REFUSED_HOSTS_FILE];

/** Real paths. A confined process sees `home` and `tmp`, but not the folder around them. */
export interface SessionFolders {
  folder: string;
  home: string;
  tmp: string;
}

function sessionsFolder({ dataDir }: Settings): Promise<string> {
  return resolveLinks(join(dataDir, "sandbox/sessions"));
}

export const folderNameOf = (owner: string): string => idFrom(owner).slice(0, 16);

/** The real path of a session's private folder, which may not exist yet. */
export async function sessionFolder(settings: Settings, owner: string): Promise<string> {
  return join(await sessionsFolder(settings), folderNameOf(owner));
}

/** Makes them if need be, and marks them as used. */
export async function openSessionFolders(settings: Settings, owner: string): Promise<SessionFolders> {
  const folder = await sessionFolder(settings, owner);
  const [home, tmp] = [join(folder, "home"), join(folder, "tmp")];
  await Promise.all([home, tmp].map((path) => mkdir(path, { recursive: true, mode: 0o700 })));
  await utimes(folder, new Date(), new Date());
  return { folder, home, tmp };
}

export async function allSessionFolders(settings: Settings): Promise<string[]> {
  const parent = await sessionsFolder(settings);
  return ((await unlessMissing(readdir(parent))) ?? []).map((name) => join(parent, name));
}

/** Removes the HOME and temporary files, if the session last started a process before `olderThan`. */
export async function pruneSessionFolder(folder: string, olderThan: number): Promise<void> {
  const stats = await unlessMissing(stat(folder));
  if (!stats || stats.mtimeMs >= olderThan) return;
  for (const part of DISPOSABLE) await removeTree(join(folder, part));
  if ((await readdir(folder)).length === 0) await removeTree(folder);
}
