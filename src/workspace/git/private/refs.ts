import { join } from "node:path";
import { entriesOf, textOf, versionOf } from "./untrusted-files.ts";

export const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

export interface Refs {
  /** Each full name with its object id. */
  all: Map<string, string>;
  /** Those that are files of their own, with the file's version. */
  loose: Map<string, string>;
  packed: string | undefined;
}

/** Reads the files, since no git may run on a folder whose config an agent could write. */
export async function readRefs(gitDir: string): Promise<Refs> {
  const found = new Map<string, string>();
  const loose = new Map<string, string>();
  const walk = async (folder: string): Promise<void> => {
    const entries = await entriesOf(join(gitDir, folder));
    await Promise.all(entries.filter((entry) => entry.isDirectory()).map(({ name }) => walk(`${folder}/${name}`)));
    for (const entry of entries) {
      if (!entry.isFile() || entry.name.endsWith(".lock") || /\s/.test(folder + entry.name)) continue;
      const name = `${folder}/${entry.name}`;
      loose.set(name, await versionOf(join(gitDir, name)));
      found.set(name, (await textOf(join(gitDir, name)))?.trim() ?? "");
    }
  };
  // In this order, as git packs a ref before it removes its file.
  await walk("refs");
  const packed = await textOf(join(gitDir, "packed-refs"));
  const all = new Map<string, string>();
  for (const [, id = "", name = ""] of packed?.matchAll(/^(\w+) (refs\/\S+)$/gm) ?? []) {
    if (OBJECT_ID.test(id)) all.set(name, id);
  }
  for (const [name, value] of found) if (OBJECT_ID.test(value)) all.set(name, value);
  for (const [name, value] of found) {
    const target = value.startsWith("ref: refs/remotes/") && all.get(value.slice("ref: ".length));
    if (target && name.startsWith("refs/remotes/")) all.set(name, target);
  }
  return { all, loose, packed };
}

/** In the format of `packed-refs`. */
export function listRefs(refs: Iterable<[string, string]>): string {
  return [...refs]
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([name, id]) => `${id} ${name}\n`)
    .join("");
}

export function branchIn(head: string | undefined): string | undefined {
  return /^ref: (refs\/heads\/\S+)\n?$/.exec(head ?? "")?.[1];
}
