import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { exists } from "../files/files.ts";
import type { Git } from "./git.ts";

/** A place in a tree that holds another repository's commit. */
export interface Gitlink {
  path: string;
  commit: string;
}

export interface Submodule extends Gitlink {
  /** From `.gitmodules`, which need not know it. */
  name?: string;
  url?: string;
  /** `update = none`: a clone leaves it empty. */
  isOptional: boolean;
}

export const GITLINK_MODE = "160000";
const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];

/** One bare repository with the commits of all of a checkout's submodules. Worktrees are filled from it. */
export const storeOf = (commonDir: string): string => join(commonDir, "bobbin-submodules");

/** `source` is `--blob=…` or `--file=…`. Returns each submodule's settings by its path. */
export async function readGitmodules(git: Git, source: string): Promise<Map<string, Record<string, string>>> {
  const { stdout } = await git.attempt(["config", "-z", "--no-includes", source, "--list"]);
  const byName = new Map<string, Record<string, string>>();
  for (const entry of stdout.split("\0")) {
    const [, name, key, value] = /^submodule\.(.+)\.(path|url|update)\n(.*)$/.exec(entry) ?? [];
    if (name && key && value) byName.set(name, { ...byName.get(name), name, [key]: value });
  }
  return new Map([...byName.values()].map((entry) => [entry.path ?? "", entry]));
}

export async function gitlinksIn(git: Git, tree: string): Promise<Gitlink[]> {
  const listing = await git.run(["ls-tree", "-r", "-d", "-z", "--full-tree", tree]);
  return [...listing.matchAll(/(?:^|\0)160000 commit (\w+)\t([^\0]+)/g)].map(([, commit = "", path = ""]) => ({
    path,
    commit,
  }));
}

export async function submodulesIn(git: Git, tree: string): Promise<Submodule[]> {
  const links = await gitlinksIn(git, tree);
  if (links.length === 0) return [];
  const declared = await readGitmodules(git, `--blob=${tree}:.gitmodules`);
  return links.map((link) => {
    const { name, url, update } = declared.get(link.path) ?? {};
    return { ...link, name, url, isOptional: update === "none" };
  });
}

/** Makes the repository if there is none, with the hash function that `commit` is named by. */
export async function openRepositoryAt(git: Git, gitDir: string, commit: string): Promise<Git> {
  const opened = git.withVariables({ GIT_DIR: gitDir });
  if (await exists(join(gitDir, "objects"))) return opened;
  await mkdir(gitDir, { recursive: true });
  await opened.run([
    "init",
    "--quiet",
    "--bare",
    "--template=",
    `--object-format=${commit.length > 40 ? "sha256" : "sha1"}`,
  ]);
  return opened;
}

/** Gets one commit, without its history, from the first of the repositories on this machine that has it. */
export async function copyCommit(git: Git, commit: string, sources: string[]): Promise<boolean> {
  const local = git.withVariables({ GIT_ALLOW_PROTOCOL: "file", GIT_NO_LAZY_FETCH: "1" });
  if (await git.commitOf(commit)) return true;
  for (const source of sources) if ((await exists(source)) && (await fetchOne(local, source, commit))) return true;
  return false;
}

async function fetchOne(git: Git, source: string, commit: string): Promise<boolean> {
  return (await git.attempt([...FETCH, "--depth=1", "--", source, `${commit}:refs/kept/${commit}`])).code === 0;
}

const isLocal = (url: string): boolean => url.startsWith("file://") || !/^[^/]*:/.test(url);

/** As git reads it: `../lib.git` lies beside the repository that names it. */
function resolveUrl(url: string, parentUrl: string): string {
  const [steps] = /^(\.\.?\/)+/.exec(url) ?? [];
  if (!steps) return url;
  let start = `${parentUrl.replace(/\/+$/, "")}/`;
  for (const step of steps.split("/")) if (step === "..") start = start.replace(/[^/:]*\/$/, "");
  return start + url.slice(steps.length);
}

/**
 * Downloads the submodules, and theirs, into the store. `git` runs in the checkout, with the bot's login, so their
 * addresses must be the base's and never an agent's. Returns the paths of those that could not be had.
 */
export async function fetchSubmodules(
  git: Git,
  remote: string | undefined,
  submodules: Submodule[],
): Promise<string[]> {
  const [first] = submodules;
  if (!first) return [];
  const commonDir = await git.run(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  const store = await openRepositoryAt(git, storeOf(commonDir), first.commit);
  const setting = async (key: string): Promise<string> => (await git.attempt(["config", key])).stdout.trim();
  const missing: string[] = [];

  const download = async (url: string, commit: string): Promise<boolean> => {
    if (await fetchOne(store, url, commit)) return true;
    // Not every server gives out a commit by its id.
    await store.attempt([...FETCH, "--", url, `+refs/heads/*:refs/branches/${commit}/*`]);
    return (await store.commitOf(commit)) !== undefined;
  };
  const fetchAll = async (list: Submodule[], folder: string, parentUrl: string): Promise<void> => {
    for (const { name, url: declared, commit, isOptional, ...submodule } of list) {
      if (!declared || isOptional) continue;
      const path = join(folder, submodule.path);
      const chosen = folder ? "" : await setting(`submodule.${name}.url`);
      const url = chosen || resolveUrl(declared, parentUrl);
      // A remote repository must not reference folders on this machine.
      const mayAsk = Boolean(chosen) || !isLocal(url) || isLocal(parentUrl);
      const isStored = (await store.commitOf(commit)) || (mayAsk && (await download(url, commit)));
      if (isStored) await fetchAll(await submodulesIn(store, commit), path, url);
      else missing.push(path);
    }
  };
  await fetchAll(submodules, "", (remote && (await setting(`remote.${remote}.url`))) || git.cwd);
  return missing;
}
