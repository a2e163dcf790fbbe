import { writeFile } from "node:fs/promises";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { hasLfs, isGitCrypt } from "../../workspace/git/filters.ts";
import type { Git } from "../../workspace/git/git.ts";
import { LFS_POINTER_START } from "../../workspace/git/lfs.ts";
import { toInput } from "../../workspace/git/nested-repositories.ts";
import { withEmptyIndex } from "../../workspace/git/scratch-index.ts";
import { fetchSubmodules, submodulesIn } from "../../workspace/git/submodule-store.ts";
import { remoteOf } from "../projects/repository.ts";

const ENCRYPTED_START = "\0GITCRYPT\0";
const START_BYTES = 64;

interface StoredFile {
  path: string;
  blob: string;
  isChanged: boolean;
  /** Its filter in the new tree, and in each parent. Empty for none. */
  filter: string;
  formerFilters: string[];
}

/**
 * Refuses, by the file's name, a tree that a fresh clone would not get as it was checked, or that the checkout's
 * filters would have stored otherwise. What a parent already has is not this change's doing.
 */
export async function requireCloneable(git: Git, tree: string, parents: string[]): Promise<void> {
  const files = await filesIn(git, tree);
  const before = await Promise.all(parents.map((parent) => filesIn(git, parent)));
  const isChanged = (path: string): boolean => before.every((parent) => parent.get(path) !== files.get(path));
  if (isChanged(".lfsconfig"))
    throw new Refusal(
      "`.lfsconfig` says where LFS files are sent, so Bobbin ships no change to it. Commit it by hand.",
    );

  const hasNewRules = [files, ...before].some((each) =>
    [...each.keys()].some((path) => /(^|\/)\.gitattributes$/.test(path) && isChanged(path)),
  );
  const paths = [...files.keys()].filter((path) => hasNewRules || isChanged(path));
  const [filters, ...former] = await Promise.all([tree, ...parents].map((each) => filtersIn(git, each, paths)));
  for (const path of paths) {
    const problem = await problemWith(git, {
      path: Buffer.from(path, "latin1").toString(),
      blob: files.get(path) ?? "",
      isChanged: isChanged(path),
      filter: filters?.get(path) ?? "",
      formerFilters: former.map((each) => each.get(path) ?? ""),
    });
    if (problem) throw new Refusal(problem);
  }
  await requireSubmodules(git, tree, parents);
}

/** Each regular file's blob. Latin-1 keeps the bytes of a name that is not UTF-8. */
async function filesIn(git: Git, tree: string): Promise<Map<string, string>> {
  const listing = (await git.bytes(["ls-tree", "-r", "-z", tree])).toString("latin1");
  const entries = listing.matchAll(/(?:^|\0)100\d+ blob (\w+)\t([^\0]+)/g);
  return new Map([...entries].map(([, blob = "", path = ""]) => [path, blob]));
}

/** By the tree's own `.gitattributes`, whatever is checked out. */
function filtersIn(checkout: Git, tree: string, paths: string[]): Promise<Map<string, string>> {
  return withEmptyIndex(checkout, async (git) => {
    await git.run(["read-tree", "--no-sparse-checkout", tree]);
    const answer = await git.bytes(["check-attr", "--cached", "-z", "--stdin", "filter"], toInput(paths));
    const found = [...answer.toString("latin1").matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)];
    return new Map(found.map(([, path = "", name = ""]) => [path, /^(unspecified|unset|set)$/.test(name) ? "" : name]));
  });
}

async function problemWith(git: Git, file: StoredFile): Promise<string | undefined> {
  const { blob, isChanged, filter, formerFilters } = file;
  const isAsBefore = !isChanged && formerFilters.includes(filter);
  if (isAsBefore || ![filter, ...formerFilters].some(Boolean)) return undefined;
  const name = quote(file.path, 100);
  const start = (await git.bounded(["cat-file", "blob", blob], { maxBytes: START_BYTES })).stdout;
  if (!start) return undefined;

  if (isGitCrypt(filter)) {
    if (start.startsWith(ENCRYPTED_START)) {
      if (!isChanged || !(await isEncryptedTwice(git, file))) return undefined;
      return `${name} was checked out before git-crypt was unlocked, and would be encrypted twice. Start a new task.`;
    }
    return `${name} is under git-crypt, and would land in plain text. Run \`git-crypt unlock\` in the project's checkout, and have the agent write the file again.`;
  }
  if (formerFilters.some(isGitCrypt))
    return `The change takes ${name} out of git-crypt. If that is meant, commit it by hand.`;
  const isPointer = start.startsWith(LFS_POINTER_START);
  if (isPointer && filter !== "lfs" && formerFilters.includes("lfs"))
    return `${name} is no longer under Git LFS, so a clone would get only its pointer. Have the agent run \`git add --renormalize .\``;
  if (!filter || !isChanged) return undefined;
  if (filter !== "lfs") {
    return `${name} needs the git filter ${quote(filter, 40)}, which Bobbin does not run on an agent's files. Commit it by hand, or exempt it with \`-filter\` in the checkout's \`.git/info/attributes\`.`;
  }
  if (!hasLfs(git.settings)) return `${name} is under Git LFS, which is not on Bobbin's PATH. Install git-lfs.`;
  if (isPointer) return undefined;
  return `${name} is under Git LFS, but would land as a plain file. Tap Update if the base has moved, or have the agent run \`git add --renormalize .\``;
}

function isEncryptedTwice(checkout: Git, { blob, filter }: StoredFile): Promise<boolean> {
  return withEmptyIndex(checkout, async (git, index) => {
    // The checkout's own attributes may be older than the file.
    await writeFile(`${index}.attributes`, `/.bobbin-probe filter=${filter}\n`);
    const { stdout } = await git
      .withConfig([["core.attributesFile", `${index}.attributes`]])
      .bounded(["cat-file", "--filters", "--path=.bobbin-probe", blob], { maxBytes: START_BYTES });
    return stdout.startsWith(ENCRYPTED_START);
  });
}

/** Only an address that a parent already names is asked for a commit. */
async function requireSubmodules(git: Git, tree: string, parents: string[]): Promise<void> {
  const known = (await Promise.all(parents.map((parent) => submodulesIn(git, parent)))).flat();
  for (const submodule of await submodulesIn(git, tree)) {
    const { path, url, commit } = submodule;
    const same = known.filter((each) => each.url === url && (url !== undefined || each.path === path));
    if (same.some((each) => each.commit === commit)) continue;
    const name = quote(path, 100);
    if (!url || same.length === 0)
      throw new Refusal(`${name} is a submodule at an address that the base does not name. Commit that by hand.`);
    if ((await fetchSubmodules(git, await remoteOf(git), [{ ...submodule, isOptional: false }])).includes(path))
      throw new Refusal(`The submodule ${name} is at a commit that its remote does not give. Push it there first.`);
  }
}
