import { readFile, readlink, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative } from "node:path";
import { z } from "zod";
import { codeOf } from "../../base/errors.ts";
import { homeOf } from "../../config/hidden-paths.ts";
import type { Settings } from "../../config/settings.ts";
import { makeFolders, removeTree, replaceFile, unlessMissing, withParentOpen } from "../files/files.ts";
import { isWithin, resolveLinks } from "../files/paths.ts";
import { HOME_RECORD, type SessionFolders } from "./session-folder.ts";

/** The variables that move a folder of HOME elsewhere. Inside the sandbox, each has its default. */
export const XDG_FOLDERS = {
  XDG_CONFIG_HOME: ".config",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
  XDG_CACHE_HOME: ".cache",
};

const contents = z.record(z.string(), z.union([z.object({ text: z.string() }), z.object({ link: z.string() })]));
type Contents = z.output<typeof contents>;

/** What a confined program calls one of the operator's paths in its own HOME, if it looks for it there. */
export function nameInHome(settings: Settings, path: string, home = homeOf(settings)): string | undefined {
  const moved = Object.entries(XDG_FOLDERS).map(([variable, name]) => ({ name, folder: settings.variables[variable] }));
  for (const { name, folder } of [...moved, { name: "", folder: home }]) {
    if (folder && isAbsolute(folder) && isWithin(folder, path) && path !== home)
      return join(name, relative(folder, path));
  }
  return undefined;
}

/**
 * Puts the operator's settings in a session's HOME, and links to what it may see of theirs. Only what has changed
 * since the last time is written, so the session's own edits last.
 */
export async function updateHome(
  { folder, home }: SessionFolders,
  files: Map<string, string>,
  links: Map<string, string>,
): Promise<void> {
  const isUnderLink = (name: string): boolean => [...links.keys()].some((link) => name.startsWith(`${link}/`));
  const entries = [
    ...[...files].map(([name, text]) => [name, { text }] as const),
    ...[...links].map(([name, link]) => [name, { link }] as const),
  ];
  const wanted: Contents = Object.fromEntries(entries.filter(([name]) => !isUnderLink(name)));
  const record = join(folder, HOME_RECORD);
  const stored = (await unlessMissing(readFile(record, "utf8"))) ?? "{}";
  if (stored === JSON.stringify(wanted)) return;

  const present = contents.parse(JSON.parse(stored));
  for (const name of Object.keys(present)) if (!wanted[name]) await replaceInHome(home, name);
  for (const [name, entry] of Object.entries(wanted)) {
    if (JSON.stringify(entry) === JSON.stringify(present[name])) continue;
    if ("link" in entry) await linkInHome(home, name, entry.link);
    else await replaceInHome(home, name, (path) => replaceFile(path, entry.text));
  }
  await replaceFile(record, JSON.stringify(wanted));
}

export async function linkInHome(home: string, name: string, target: string): Promise<void> {
  const present = await unlessMissing(readlink(join(home, name))).catch((error: unknown) => {
    if (codeOf(error) !== "EINVAL") throw error;
  });
  if (present !== target) await replaceInHome(home, name, (path) => withParentOpen(path, (at) => symlink(target, at)));
}

/** The session may have made a link of any folder on the way. That part of HOME is then left alone. */
async function replaceInHome(home: string, name: string, write?: (path: string) => Promise<void>): Promise<void> {
  const path = join(home, name);
  if ((await resolveLinks(dirname(path))) !== dirname(path)) return;
  await removeTree(path);
  if (!write) return;
  await makeFolders(dirname(path));
  await write(path);
}
