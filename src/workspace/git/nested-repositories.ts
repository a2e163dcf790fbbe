import type { Git } from "./git.ts";
import { readGitmodules } from "./submodule-store.ts";

// Paths are Latin-1 here, which keeps the bytes of a name that is not UTF-8.

export const toInput = (entries: string[]): Buffer =>
  Buffer.from(entries.map((each) => `${each}\0`).join(""), "latin1");

/** Takes the staged pointers that are no submodules out of the index. Returns their paths. */
export async function unstagePointers(git: Git, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const declared = await readGitmodules(git, "--file=.gitmodules");
  const pointers = paths.filter((path) => !declared.has(Buffer.from(path, "latin1").toString()));
  await git.run(["update-index", "--force-remove", "-z", "--stdin"], toInput(pointers));
  return new Set(pointers);
}

/**
 * Git lists a folder with a `.git` of its own as `folder/`, unless the index has a file in it. So each gets a
 * placeholder for a moment, and `list` is asked again. No git runs in the nested repository.
 */
export async function withNestedFiles(git: Git, listed: string[], list: () => Promise<string[]>): Promise<string[]> {
  const placeholders = new Set<string>();
  let paths = listed;
  for (;;) {
    const added = paths.flatMap((path) => (path.endsWith("/") ? `${path}.bobbin-placeholder` : []));
    if (added.every((path) => placeholders.has(path))) break;
    for (const path of added) placeholders.add(path);
    const blob = await git.run(["hash-object", "--stdin"]);
    await git.run(["update-index", "-z", "--index-info"], toInput(added.map((path) => `100644 ${blob}\t${path}`)));
    paths = await list();
  }
  if (placeholders.size > 0)
    await git.run(["update-index", "--force-remove", "-z", "--stdin"], toInput([...placeholders]));
  return paths;
}
