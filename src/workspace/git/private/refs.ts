import { join } from "node:path";
import type { Git } from "../git.ts";
import { entriesOf, replaceLocked, statsOf, textOf, versionOf } from "./untrusted-files.ts";

export const BRANCHES = "refs/heads/";
export const OBJECT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

export interface Refs {
  /** Each full name with its object id. */
  all: Map<string, string>;
  /** Those that are files of their own, with the file's version. */
  loose: Map<string, string>;
  /** What `packed-refs` holds, which a loose ref overrides. */
  packed: Map<string, string>;
  /** Empty if there is no such file. */
  packedVersion: string;
}

/** Such a repository's private folder is read-only, and keeps its refs in files. */
export const hasReftable = (commonDir: string): boolean => statsOf(join(commonDir, "reftable")) !== undefined;

export interface RealRefs {
  all: Map<string, string>;
  /** As the file `HEAD` has it. */
  head?: string;
}

/** Only git reads a reftable. If it cannot, there are no refs. */
export async function askForRefs(git: Git): Promise<RealRefs> {
  const [listed, branch, commit] = await Promise.all([
    git.attempt(["for-each-ref", "--format=%(objectname) %(refname)"]),
    git.attempt(["symbolic-ref", "--quiet", "HEAD"]),
    git.commitOf("HEAD"),
  ]);
  return { all: refsIn(listed.stdout), head: branch.code === 0 ? `ref: ${branch.stdout}` : commit };
}

/** From the format of `packed-refs`. */
function refsIn(list = ""): Map<string, string> {
  const refs = new Map<string, string>();
  for (const [, id = "", name = ""] of list.matchAll(/^(\w+) (refs\/\S+)$/gm)) {
    if (OBJECT_ID.test(id)) refs.set(name, id);
  }
  return refs;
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
      loose.set(name, versionOf(join(gitDir, name)));
      found.set(name, (await textOf(join(gitDir, name)))?.trim() ?? "");
    }
  };
  // In this order, as git packs a ref before it removes its file.
  await walk("refs");
  const packedVersion = versionOf(join(gitDir, "packed-refs"));
  const packed = refsIn(await textOf(join(gitDir, "packed-refs")));
  const all = new Map(packed);
  for (const [name, value] of found) if (OBJECT_ID.test(value)) all.set(name, value);
  for (const [name, value] of found) {
    const target = value.startsWith("ref: refs/remotes/") && all.get(value.slice("ref: ".length));
    if (target && name.startsWith("refs/remotes/")) all.set(name, target);
  }
  return { all, loose, packed, packedVersion };
}

/**
 * Turns the refs that were read as `present` into `wanted`. Git may have gone on since, so only those that differ are
 * written, under its locks. Returns the names that it had to leave as they are.
 */
export async function changeRefs(gitDir: string, present: Refs, wanted: Map<string, string>): Promise<string[]> {
  const names = new Set([...present.all.keys(), ...wanted.keys()]);
  const differing = [...names].filter((name) => present.all.get(name) !== wanted.get(name));
  if (differing.length === 0 && present.packedVersion) return [];
  const packed = new Map(present.packed);
  for (const name of differing) {
    const id = wanted.get(name);
    if (id) packed.set(name, id);
    else packed.delete(name);
  }
  const list = { data: Buffer.from(listRefs(packed)) };
  if ((await replaceLocked(join(gitDir, "packed-refs"), list, present.packedVersion)) === undefined) return differing;
  const left: string[] = [];
  for (const name of differing) {
    const [file, version] = [join(gitDir, name), present.loose.get(name)];
    const stays = version ? (await replaceLocked(file, undefined, version)) === undefined : versionOf(file);
    if (stays) left.push(name);
  }
  return left;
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
