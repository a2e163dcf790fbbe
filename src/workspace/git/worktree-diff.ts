import { Secrets } from "../../base/secrets.ts";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists } from "../files/files.ts";
import { DIFF, type FileChange } from "./changed-files.ts";
import type { Git } from "./git.ts";
import { baseCommitsOf, mergeBaseOf } from "./worktree-base.ts";
import { gitInside, repositoryOf } from "./worktree-git.ts";
import { snapshotWorktree } from "./worktree-snapshot.ts";

const MOST_PATCH_BYTES = 8 * 2 ** 20;
/** More is read than is kept, so that one large file does not push out those after it. */
const MOST_READ_BYTES = 4 * MOST_PATCH_BYTES;
/** Nobody pages through more than this of one file. */
const MOST_FILE_BYTES = 256 * 1024;

export interface WorktreeDiff {
  /** A binary file counts no lines. */
  files: { path: string; added: number; removed: number }[];
  patch: Buffer;
  /** The patch leaves out files that did not fit. */
  truncated: boolean;
  /** The patch differs from the files, where those hold a secret. */
  hidesSecrets: boolean;
}

/** Everything since `base` or else the merge base, committed or not, new files included. */
export async function diffWorktree(settings: Settings, worktree: Worktree, base?: string): Promise<WorktreeDiff> {
  const repository = await repositoryOf(settings, worktree);
  const { git } = repository;
  const inside = (await exists(worktree.path)) ? await gitInside(settings, worktree, repository) : undefined;
  const tip =
    (await (inside ? inside.commitOf("HEAD") : git.commitOf(`refs/heads/${worktree.branch}`))) ?? worktree.base;
  const from = base ?? (await mergeBaseOf(git, tip, await baseCommitsOf(git, worktree))) ?? worktree.base;
  return diffTrees(settings, git, from, inside ? await snapshotWorktree(settings, worktree, repository) : tip);
}

export async function diffTrees(settings: Settings, git: Git, from: string, to: string): Promise<WorktreeDiff> {
  const trees = [from, to, "--"];

  // Not `--binary`: it compresses, and a secret in a binary file would pass unseen. `git apply` takes either.
  const read = await git.bounded([...DIFF, "--patch", "--text", ...trees], { maxBytes: MOST_READ_BYTES });
  const fitting = wholeFilesOf(read.bytes, read.truncated);
  const patch = withoutSecrets(settings, fitting);
  return {
    files: await countLines(git, trees),
    patch,
    truncated: fitting.length < read.bytes.length,
    hidesSecrets: !patch.equals(fitting),
  };
}

/** One file's patch as text. `isCut`: it holds less than the file's change. */
export async function patchOfFile(
  git: Git,
  trees: [from: string, to: string],
  { path, status, added, removed }: FileChange,
): Promise<{ text: string; isCut: boolean }> {
  // The status keeps out the files of a folder that had this name, or has it now.
  const only = [`--diff-filter=${status}`, ...trees, "--", `:(top,literal)${path}`];
  const { bytes, truncated } = await git.bounded([...DIFF, "--patch", ...only], { maxBytes: MOST_FILE_BYTES });
  const text = withoutSecrets(git.settings, bytes).toString();
  if (truncated) return { text: git.settings.secrets.hide(`${text}…`), isCut: true };
  // A name that is not UTF-8 finds no file.
  return { text, isCut: text === "" && added + removed > 0 };
}

/** In a patch, each line of a secret that has several comes after a sign. */
function withoutSecrets({ secrets }: Settings, patch: Buffer): Buffer {
  const signed = secrets.values
    .filter((value) => value.includes("\n"))
    .flatMap((value) => [..."+- "].map((sign) => value.trimEnd().replaceAll("\n", `\n${sign}`)));
  return secrets.hideInBytes(new Secrets(signed).hideInBytes(patch));
}

export async function countLines(git: Git, trees: string[]): Promise<WorktreeDiff["files"]> {
  const counts = await git.run([...DIFF, "--numstat", "-z", ...trees]);
  return [...counts.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]+)\0/g)].map(([, added, removed, path = ""]) => ({
    path,
    added: Number(added) || 0,
    removed: Number(removed) || 0,
  }));
}

/** The files of a patch that fit. Half a file would keep all of it from applying. */
function wholeFilesOf(patch: Buffer, endsEarly: boolean): Buffer {
  const kept: Buffer[] = [];
  let room = MOST_PATCH_BYTES;
  for (let start = 0; start < patch.length; ) {
    const next = patch.indexOf("\ndiff --git ", start) + 1;
    const file = patch.subarray(start, next || patch.length);
    if (file.length <= room && (next || !endsEarly)) {
      kept.push(file);
      room -= file.length;
    }
    start += file.length;
  }
  return Buffer.concat(kept);
}
