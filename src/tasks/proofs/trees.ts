import type { Git } from "../../workspace/git/git.ts";
import { withEmptyIndex } from "../../workspace/git/scratch-index.ts";

interface Entry {
  mode: string;
  id: string;
}

export interface ChangedEntry {
  path: string;
  /** One character for each byte, as a name need not be UTF-8. */
  rawPath: string;
  before?: Entry;
  after?: Entry;
}

/** With no `entry`, the file goes. */
export interface Replacement {
  rawPath: string;
  entry?: Entry | { mode: string; text: string };
}

/** A moved file is one that went and one that came. */
export async function changedEntries(git: Git, from: string, tree: string): Promise<ChangedEntry[]> {
  const listing = (await git.bytes(["diff-tree", "-r", "-z", "--no-renames", from, tree, "--"])).toString("latin1");
  const entryOf = (mode = "", id = ""): Entry | undefined => (Number(mode) === 0 ? undefined : { mode, id });
  return [...listing.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, oldMode, mode, oldId, id, rawPath = ""]) => ({
      path: Buffer.from(rawPath, "latin1").toString(),
      rawPath,
      before: entryOf(oldMode, oldId),
      after: entryOf(mode, id),
    }),
  );
}

/** The tree of `start` with those files replaced. It needs no checkout. */
export function treeWith(repository: Git, start: string, replacements: Replacement[]): Promise<string> {
  return withEmptyIndex(repository, async (git) => {
    const lines: string[] = [];
    for (const { rawPath, entry = { mode: "0", id: "0".repeat(start.length) } } of replacements) {
      const id = "id" in entry ? entry.id : await git.run(["hash-object", "-w", "--stdin"], entry.text);
      lines.push(`${entry.mode} ${id}\t${rawPath}\0`);
    }
    await git.run(["read-tree", start]);
    await git.run(["update-index", "-z", "--index-info"], Buffer.from(lines.join(""), "latin1"));
    return git.run(["write-tree"]);
  });
}
