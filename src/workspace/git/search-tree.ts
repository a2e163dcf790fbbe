import { createReadStream } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { exists, unlessMissing } from "../files/files.ts";
import type { Git } from "./git.ts";
import { lfsFolderOf, lfsObjectPathOf } from "./lfs.ts";

const GREP = ["grep", "-o", "-z", "--full-name", "--no-line-number", "--no-column", "--no-color"];

/** Git searches line by line, so a value of several lines is known by its longest. */
const longestLineOf = (value: string): string => value.split(/\r?\n/).reduce((a, b) => (b.length > a.length ? b : a));

async function grep(git: Git, tree: string, search: string[], input = ""): Promise<{ path: string; match: string }[]> {
  const { code, stdout, stderr } = await git.attempt([...GREP, ...search, tree, "--"], { input });
  if (code !== 0 && code !== 1) throw new Refusal(`git could not search the files for secrets: ${quote(stderr)}`);
  const hits = [...stdout.matchAll(/([^\0]+)\0([^\n]*)\n/g)];
  return hits.map(([, name = "", match = ""]) => ({ path: name.slice(tree.length + 1), match }));
}

/** For each of the values that a tree holds, the files that hold it. The values are on no command line. */
export async function findInTree(git: Git, tree: string, values: readonly string[]): Promise<Map<string, string[]>> {
  if (values.length === 0) return new Map();
  const input = `${values.map(longestLineOf).join("\n")}\n`;
  const hits = await grep(git, tree, ["-F", "-a", "-f", "-"], input);
  const found = values.map((value): [string, string[]] => {
    const line = longestLineOf(value);
    return [value, hits.flatMap(({ path, match }) => (match.includes(line) ? path : []))];
  });
  return new Map(found.filter(([, paths]) => paths.length > 0));
}

/** As `findInTree`, for the values that no base holds. It also reads LFS files, as far as this machine has them. */
export async function findBeyondBases(
  git: Git,
  tree: string,
  bases: string[],
  values: readonly string[],
): Promise<Map<string, string[]>> {
  const [found, folder] = await Promise.all([findInTree(git, tree, values), lfsFolderOf(git)]);
  const [stored, inBases] = await Promise.all([lfsContentIn(git, folder, [tree]), lfsContentIn(git, folder, bases)]);
  for (const [file, paths] of stored) {
    if (inBases.has(file)) continue;
    for (const value of await findInFile(git, file, values)) found.set(value, [...(found.get(value) ?? []), ...paths]);
  }
  for (const base of bases)
    for (const value of (await findInTree(git, base, [...found.keys()])).keys()) found.delete(value);
  for (const file of inBases.keys())
    for (const value of await findInFile(git, file, [...found.keys()])) found.delete(value);
  return found;
}

/** For each file under LFS's `folder` that the trees point to, the paths of its pointers. */
async function lfsContentIn(git: Git, folder: string, trees: string[]): Promise<Map<string, string[]>> {
  const content = new Map<string, string[]>();
  for (const tree of (await exists(folder)) ? trees : []) {
    for (const { path, match } of await grep(git, tree, ["-E", "-a", "^oid sha256:[0-9a-f]{64}"])) {
      const file = join(folder, lfsObjectPathOf(match.slice(-64)));
      content.set(file, [...(content.get(file) ?? []), path]);
    }
  }
  return content;
}

/** The file may be larger than memory. */
async function findInFile({ signal }: Git, file: string, values: readonly string[]): Promise<Set<string>> {
  const found = new Set<string>();
  if (values.length === 0) return found;
  const lines = values.map((value) => ({ value, line: Buffer.from(longestLineOf(value)) }));
  const overlap = Math.max(...lines.map(({ line }) => line.length));
  const search = async (): Promise<void> => {
    let recent = Buffer.alloc(0);
    for await (const chunk of createReadStream(file)) {
      signal?.throwIfAborted();
      recent = Buffer.concat([recent.subarray(-overlap), chunk]);
      for (const { value, line } of lines) if (recent.includes(line)) found.add(value);
    }
  };
  await unlessMissing(search());
  return found;
}
