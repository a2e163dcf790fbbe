import type { BaseState, SomeFiles } from "../../domain/collision.ts";
import type { Task } from "../../domain/task.ts";
import type { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { isReachable } from "../../workspace/git/worktree-base.ts";

const FILES_NAMED = 3;

const someOf = (paths: string[]): SomeFiles => ({ first: paths.slice(0, FILES_NAMED), count: paths.length });

export const versionOf = ({ from, tree }: Pick<Task, "from" | "tree">): string => `${from}/${tree}`;

/** The files that a change touches, a renamed one under both names, and the folders that they are in. */
export interface Footprint {
  files: Set<string>;
  folders: Set<string>;
}

export async function footprintOf(git: Git, { from, tree }: Task): Promise<Footprint> {
  const listing = await git.run(["diff-tree", "-r", "-z", "--no-renames", "--name-only", from, tree, "--"]);
  const files = listing.split("\0").filter(Boolean);
  const folders = files.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index)));
  return { files: new Set(files), folders: new Set(folders) };
}

/** A name that is a file on one side and a folder on the other counts too. */
export function sharedFiles(one: Footprint, other: Footprint): string[] {
  const [small, large] = one.files.size <= other.files.size ? [one, other] : [other, one];
  return [
    ...[...small.files].filter((path) => large.files.has(path) || large.folders.has(path)),
    ...[...small.folders].filter((path) => large.files.has(path) && !small.files.has(path)),
  ];
}

/** Where two changes conflict. It names only `shared` files, so neither learns of a file that only the other has. */
export async function conflictsBetween(
  git: Git,
  one: Task,
  other: Task,
  shared: string[],
): Promise<SomeFiles | undefined> {
  if (versionOf(one) === versionOf(other)) return undefined;
  const isOlder = one.from === other.from || (await isReachable(git, one.from, [other.from]));
  const [older, newer] = isOlder ? [one, other] : [other, one];
  // Both are put on one base first, or what the base did in between would count as the newer change's doing.
  const { tree } = older.from === newer.from ? older : await mergeTrees(git, older.from, older.tree, newer.from);
  const { conflict } = await mergeTrees(git, newer.from, tree, newer.tree);
  if (!conflict) return undefined;
  const paths = new Set(conflict.paths);
  const named = shared.filter((path) => paths.has(path));
  return someOf(named.length > 0 ? named : shared);
}

export async function baseStateOf(git: Git, { from, tree }: Task, commit: string): Promise<BaseState> {
  if (commit === from) return { commit, hasMoved: false };
  const { conflict } = await mergeTrees(git, from, tree, commit);
  return { commit, hasMoved: true, conflicts: conflict && someOf(conflict.paths) };
}
