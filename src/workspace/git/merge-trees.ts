import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { DIFF } from "./changed-files.ts";
import type { Git } from "./git.ts";
import { LFS_POINTER_START } from "./lfs.ts";
import { withEmptyIndex } from "./scratch-index.ts";

export const BOBBIN = { name: "Bobbin", email: "bobbin@noreply.invalid" };

const OURS = "your-change";
const THEIRS = "latest-base";
const MARKER = `^(<{7} ${OURS}|>{7} ${THEIRS})-0-g[0-9a-f]{40}`;

export interface MergedTrees {
  /** Where both sides changed the same lines, it has conflict markers. */
  tree: string;
  /** With git's own account of each. */
  conflict?: { paths: string[]; report: string };
}

/** A commit on no branch. */
export function commitTree(
  git: Git,
  tree: string,
  parent: string | string[] | undefined,
  message: string,
): Promise<string> {
  const asBobbin = git.withConfig([
    ["user.name", BOBBIN.name],
    ["user.email", BOBBIN.email],
  ]);
  const parents = [parent ?? []].flat().flatMap((each) => ["-p", each]);
  return asBobbin.run(["commit-tree", "--no-gpg-sign", ...parents, `${tree}^{tree}`], message);
}

/**
 * Brings together what `ours` and `theirs` have each changed since `from`, with no checkout. Their history plays no
 * part, so nothing comes along that lies before `from`.
 */
export async function mergeTrees(git: Git, from: string, ours: string, theirs: string): Promise<MergedTrees> {
  if (theirs === from || theirs === ours) return { tree: await git.run(["rev-parse", `${ours}^{tree}`]) };
  const root = await commitTree(git, from, undefined, "Common base");
  // A marker shows the name that it was given, and git takes any name of the form that `git describe` prints.
  const side = async (label: string, tree: string): Promise<string> =>
    `${label}-0-g${await commitTree(git, tree, root, label)}`;
  const sides = [await side(OURS, ours), await side(THEIRS, theirs)] as const;
  const merging = [...(await plainDrivers(git, ...sides)), "merge-tree", "--write-tree", "--name-only", ...sides];
  const { code, stdout, stderr } = await git.attempt(merging);
  const [files = "", ...messages] = stdout.trim().split("\n\n");
  const [tree = "", ...paths] = files.split("\n");
  if (code === 0) return { tree };
  if (code !== 1 || !tree) throw new Refusal(`Git could not merge: ${quote(stderr)}. It must be 2.38 or later.`);
  const report = messages.join("\n").replace(/-0-g[0-9a-f]{40,}/g, "");
  return { tree: await withWholePointers(git, tree, ours), conflict: { paths, report } };
}

/** Markers in an LFS pointer would be stored as the file's content. Like any binary file, it keeps our version. */
async function withWholePointers(git: Git, tree: string, ours: string): Promise<string> {
  const entries: string[] = [];
  for (const path of await unresolvedIn(git, tree)) {
    const { stdout } = await git.attempt(["cat-file", "blob", `${ours}:${path}`], { maxBytes: 1024 });
    if (stdout.startsWith(LFS_POINTER_START))
      entries.push(await git.run(["ls-tree", "-z", ours, "--", `:(literal)${path}`]));
  }
  if (entries.length === 0) return tree;
  return withEmptyIndex(git, async (scratch) => {
    await scratch.run(["read-tree", tree]);
    await scratch.run(["update-index", "-z", "--index-info"], entries.join(""));
    return scratch.run(["write-tree"]);
  });
}

/** A merge driver is a program, which would run outside the sandbox on an agent's files. */
async function plainDrivers(git: Git, ours: string, theirs: string): Promise<string[]> {
  const { stdout } = await git.attempt(["config", "-z", "--name-only", "--get-regexp", "^merge\\..*\\.driver$"]);
  const plain = `git merge-file -L ${ours} -L base -L ${theirs} %A %O %B`;
  return stdout.split("\0").flatMap((key) => (key ? ["-c", `${key}=${plain}`] : []));
}

/** The files that still have a marker from `mergeTrees`. */
export async function unresolvedIn(git: Git, tree: string): Promise<string[]> {
  const { stdout } = await git.attempt(["grep", "-zlIE", "--no-color", MARKER, tree, "--"]);
  return stdout.split("\0").flatMap((name) => (name ? name.slice(tree.length + 1) : []));
}

/** The same for a change. Unless that touches a marker, it reads only the changed files. */
export async function unresolvedSince(git: Git, from: string, tree: string): Promise<string[]> {
  return (await git.run([...DIFF, "--name-only", `-G${MARKER}`, from, tree, "--"])) ? unresolvedIn(git, tree) : [];
}
