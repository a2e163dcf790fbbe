import { resolve } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { hasLfs } from "./filters.ts";
import type { Git } from "./git.ts";

export const LFS_POINTER_START = "version https://git-lfs.github.com/spec/v1\n";

/** Downloads the content of the commit's LFS files, which a worktree then finds on this machine. */
export async function fetchLfsObjects(git: Git, remote: string, commit: string): Promise<void> {
  const failure = await runLfs(git, commit, ["fetch", "--", remote, commit]);
  if (failure)
    throw new Refusal(`Git LFS could not download from ${quote(remote)}: ${failure}. Mend that, and try again.`);
}

/** What LFS's own pre-push hook would do. */
export async function pushLfsObjects(git: Git, remote: string, commit: string): Promise<void> {
  const failure = await runLfs(git, commit, ["push", "--", remote, commit]);
  if (failure)
    throw new Refusal(`Git LFS could not upload, so nothing was pushed: ${failure}. Mend that, and ship again.`);
}

/** With no remote, no upload finds out that a pointer leads nowhere. */
export async function requireLfsObjects(git: Git, base: string, commit: string): Promise<void> {
  const failure = await runLfs(git, commit, ["fsck", "--dry-run", "--objects", `${base}..${commit}`]);
  if (failure) throw new Refusal(`Git LFS lacks a file's content: ${failure}. Ask the agent to write that file again.`);
}

/** Where LFS keeps its files on this machine. */
export async function lfsFolderOf(git: Git): Promise<string> {
  const [gitDir, storage] = await Promise.all([
    git.run(["rev-parse", "--git-common-dir"]),
    git.run(["config", "--default=", "lfs.storage"]),
  ]);
  return resolve(git.cwd, gitDir, storage || "lfs");
}

export const lfsObjectPathOf = (id: string): string => `objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;

/** Where the git folder keeps the content of the LFS files that differ between two trees. */
export async function changedLfsObjects(git: Git, from: string, to: string): Promise<string[]> {
  const pointers = ["diff-tree", "-r", "--patch", "--no-textconv", "--no-ext-diff", "-G^oid sha256:", from, to, "--"];
  const found = (await git.run(pointers)).matchAll(/^\+oid sha256:([0-9a-f]{64})$/gm);
  return [...found].map(([, id = ""]) => `lfs/${lfsObjectPathOf(id)}`);
}

/** Does nothing where the commit has no use for LFS. Returns what went wrong, if anything did. */
async function runLfs(git: Git, commit: string, args: string[]): Promise<string | undefined> {
  if (!hasLfs(git.settings)) return undefined;
  const rules = await git.attempt(["grep", "-qF", "filter=lfs", commit, "--", ":(top,glob)**/.gitattributes"]);
  if (rules.code !== 0) return undefined;
  const lfs = git.withConfig([["lfs.allowIncompletePush", "false"], ...(await serverOf(git, commit))]);
  const { code, stdout, stderr } = await lfs.attempt(["lfs", ...args]);
  const said = `${stdout}\n${stderr}`.split(/[\r\n]+/).filter((line) => !/^(hint:|fetch:|\w+ LFS objects:)/.test(line));
  return code === 0 ? undefined : quote(said.join(" ").trim(), 400);
}

/** As in a fresh clone, the commit's `.lfsconfig` counts, and not that of whatever is checked out. */
async function serverOf(git: Git, commit: string): Promise<[string, string][]> {
  if ((await git.attempt(["config", "--get-regexp", String.raw`^(lfs\.url|remote\..*\.lfsurl)$`])).code === 0)
    return [];
  const url = (await git.attempt(["config", "--blob", `${commit}:.lfsconfig`, "lfs.url"])).stdout.trim();
  return url ? [["lfs.url", url]] : [];
}
