import type { ChangedFile } from "../../domain/change.ts";
import type { Git } from "./git.ts";
import { withEmptyIndex } from "./scratch-index.ts";

export const DIFF = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-renames", "--submodule=short"];
const LARGE_BYTES = 512 * 1024;
const RAW = /:(\d+) (\d+) (\w+) (\w+) (\w)\0[^\0]+\0/gy;
const NUMSTAT = /([\d-]+)\t([\d-]+)\t([^\0]+)\0/g;

interface Version {
  mode: string;
  id: string;
}

export interface FileChange extends ChangedFile {
  /** Git's letter: A, D, M or T. */
  status: string;
  /** Unset where the file does not exist. */
  before?: Version;
  after?: Version;
  isBinary: boolean;
  /** Set where either version is binary or large: the size of the later one, or 0 if it is deleted. */
  bytes?: number;
}

/** One call of git, unless a file is binary or large. */
export async function changedFiles(git: Git, from: string, to: string): Promise<FileChange[]> {
  // Git counts no lines in a file over this threshold, which finds the large ones without asking for every size.
  const files = await list(git.withConfig([["core.bigFileThreshold", String(LARGE_BYTES)]]), from, to);
  if (!files.some(({ isBinary }) => isBinary)) return files;
  const ids = files.flatMap(({ isBinary, after }) => (isBinary && after ? `${after.id}\n` : []));
  const [counted, listed] = await Promise.all([
    list(git, from, to),
    git.run(["cat-file", "--batch-check=%(objectname) %(objectsize)"], ids.join("")),
  ]);
  const sizes = new Map([...listed.matchAll(/^(\w+) (\d+)$/gm)].map(([, id, size]) => [id, Number(size)]));
  return counted.map((file, index) =>
    files[index]?.isBinary ? { ...file, bytes: sizes.get(file.after?.id) ?? 0 } : file,
  );
}

export const isLarge = ({ bytes = 0 }: FileChange): boolean => bytes > LARGE_BYTES;

async function list(git: Git, from: string, to: string): Promise<FileChange[]> {
  const listing = await git.run([...DIFF, "--raw", "--numstat", "-z", from, to, "--"]);
  const raw = [...listing.matchAll(RAW)];
  const counts = listing.slice(raw.reduce((length, [whole]) => length + whole.length, 0));
  const versionOf = (mode = "", id = ""): Version | undefined => (Number(mode) === 0 ? undefined : { mode, id });
  return [...counts.matchAll(NUMSTAT)].map(([, added, removed, path = ""], index) => {
    const [, oldMode, newMode, oldId, newId, status = ""] = raw[index] ?? [];
    return {
      ...{ path, status, added: Number(added) || 0, removed: Number(removed) || 0, isBinary: added === "-" },
      ...{ before: versionOf(oldMode, oldId), after: versionOf(newMode, newId) },
    };
  });
}

/** The text of each blob, by its id. */
export async function readBlobs(git: Git, ids: string[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (ids.length === 0) return texts;
  const output = await git.bytes(["cat-file", "--batch"], `${ids.join("\n")}\n`);
  for (let start = 0; start < output.length; ) {
    const body = output.indexOf("\n", start) + 1 || output.length;
    const [id = "", , size] = output.toString("utf8", start, body).split(" ");
    start = size === undefined ? body : body + Number(size) + 1;
    if (size !== undefined) texts.set(id, output.toString("utf8", body, start - 1));
  }
  return texts;
}

/** What the `.gitattributes` of `commit` says of `linguist-generated`, for the paths that it speaks of. */
export function generatedMarks(git: Git, commit: string, paths: string[]): Promise<Map<string, boolean>> {
  return withEmptyIndex(git, async (indexed) => {
    await indexed.run(["read-tree", commit]);
    const input = paths.map((path) => `${path}\0`).join("");
    const answer = await indexed.run(["check-attr", "--cached", "-z", "--stdin", "linguist-generated"], input);
    const marks = [...answer.matchAll(/([^\0]+)\0[^\0]+\0([^\0]*)\0/g)].filter(([, , mark]) => mark !== "unspecified");
    return new Map(marks.map(([, path = "", mark]) => [path, mark === "set" || mark === "true"]));
  });
}
