import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { quote } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists, holdsFiles, removeOwnFolder } from "../files/files.ts";
import { isWithin, resolveLinks, worktreesFolder } from "../files/paths.ts";
import { freeBranchName, reservationOf } from "./branch-names.ts";
import { Git } from "./git.ts";
import { type Leftovers, leftoversIn } from "./leftovers.ts";
import { settledIndexOf } from "./scratch-index.ts";
import { stashesOf } from "./stashes.ts";
import { Submodules } from "./submodules.ts";
import { baseCommitsOf, currentBranch, isMerged, isReachable } from "./worktree-base.ts";
import { gitInside, type Repository, repositoryOf } from "./worktree-git.ts";

export { diffWorktree, type WorktreeDiff } from "./worktree-diff.ts";

const STATUS = ["status", "--porcelain", "-z", "--ignore-submodules=dirty"];

/** Present while a worktree is being made or removed, when nothing in it is anybody's work. */
function unfinishedMarkerOf({ path }: Worktree): string {
  return `${path}.unfinished`;
}

/** Changes nothing. The branch name is free now: create the worktree before planning the repository's next one. */
export async function planWorktree(
  settings: Settings,
  folder: string,
  sessionId: string,
  label: string | undefined,
): Promise<{ worktree: Worktree; cwd: string }> {
  const real = await resolveLinks(folder);
  const dataDir = await resolveLinks(settings.dataDir);
  const notRepository = new Refusal(
    `${quote(folder)} is not a git repository, so it cannot have a worktree. Leave out \`worktree\`, or work in a repository.`,
  );
  if (!(await exists(real))) throw notRepository;
  const git = await Git.open(settings, real);
  const found = await git.attempt(["rev-parse", "--show-toplevel"]);
  if (found.code !== 0 && !found.stderr.includes("not a git repository")) {
    throw new Refusal(`Git cannot work in ${quote(folder)}: ${quote(found.stderr)}`);
  }
  const top = found.stdout.replace(/\n$/, "");
  // A repository around the data folder, such as one of dotfiles, is not the default workspace's.
  if (found.code !== 0 || !isWithin(top, real) || (isWithin(dataDir, real) && isWithin(top, dataDir)))
    throw notRepository;
  const base = await git.commitOf("HEAD");
  if (!base) throw new Refusal(`The repository ${quote(top)} has no commit to branch from. Make a first commit.`);

  const path = join(worktreesFolder(settings), idFrom(sessionId).slice(0, 12));
  const branch = await freeBranchName(git, label, sessionId.replace(/[^a-z0-9]/gi, "").slice(0, 8));
  // Another session's worktree may be removed before this one is.
  const inWorktree = isWithin(await resolveLinks(worktreesFolder(settings)), top);
  const checkout = inWorktree ? /^worktree (.*)/.exec(await git.run(["worktree", "list", "--porcelain"]))?.[1] : top;
  const worktree = { path, repository: checkout ?? top, branch, base, baseBranch: await currentBranch(git) };
  return { worktree, cwd: join(path, relative(top, real)) };
}

/** Keeps the branch's name for a worktree that is made later. */
export async function reserveBranch(settings: Settings, { repository, branch, base }: Worktree): Promise<void> {
  await (await Git.open(settings, repository)).run(["update-ref", reservationOf(branch), base]);
}

/** Makes the worktree, finishes a half-made one or brings back a removed one. One call at a time for each worktree. */
export async function createWorktree(
  settings: Settings,
  worktree: Worktree,
  { isDetached = false } = {},
): Promise<void> {
  const { path, branch, base } = worktree;
  const marker = unfinishedMarkerOf(worktree);
  if (!(await exists(marker))) {
    if (await exists(join(path, ".git"))) return;
    if (await holdsFiles(path)) {
      throw new Refusal(`The worktree ${quote(path)} has lost its .git file. Move the folder away to get a fresh one.`);
    }
  }
  const repository = await repositoryOf(settings, worktree);
  const { git } = repository;
  await clear(worktree, repository);
  const hasBranch = await git.commitOf(`refs/heads/${branch}`);
  const start = hasBranch ? [path, branch] : [...(isDetached ? ["--detach"] : ["-b", branch]), path, base];
  await git.run(["worktree", "add", "--quiet", "--no-checkout", ...start]);
  // A step of its own, since a config can name filters that apply only inside the worktree.
  await (await gitInside(settings, worktree, repository)).run(["reset", "--quiet", "--hard"]);
  await new Submodules(worktree, repository).fill(hasBranch ?? base);
  await git.run(["update-ref", "-d", reservationOf(branch)]);
  await rm(marker);
}

/** Gives a worktree that was made detached its branch. Harmless when repeated. */
export async function attachBranch(settings: Settings, worktree: Worktree): Promise<void> {
  const git = await gitInside(settings, worktree, await repositoryOf(settings, worktree));
  const ref = `refs/heads/${worktree.branch}`;
  if (!(await git.commitOf(ref))) await git.run(["update-ref", ref, worktree.base, ""]);
  await git.run(["symbolic-ref", "HEAD", ref]);
}

async function hasEdits(inside: Git, leftovers: Leftovers): Promise<boolean> {
  const untracked = `--untracked-files=${leftovers.size > 0 ? "all" : "normal"}`;
  const entries = (await inside.run([...STATUS, untracked])).split("\0").filter(Boolean);
  return entries.some((entry) => !(/^(\?\?| [MDT]) /.test(entry) && leftovers.has(entry.slice(3))));
}

/** Whether it, or its branch, has anything that is not merged. Ignored files do not count. */
export async function holdsUnmergedWork(settings: Settings, worktree: Worktree): Promise<boolean> {
  const { path, branch, base } = worktree;
  if (!(await exists(worktree.repository))) return exists(path);
  const repository = await repositoryOf(settings, worktree);
  const { git } = repository;
  const tip = await git.commitOf(`refs/heads/${branch}`);
  const bases = [...new Set([...(await baseCommitsOf(git, worktree)), (await git.commitOf("HEAD")) ?? base])];
  const unfinished = await exists(unfinishedMarkerOf(worktree));
  if (!unfinished && (await exists(path))) {
    const inside = await gitInside(settings, worktree, repository);
    const head = await inside.commitOf("HEAD");
    if (!head || (await hasEdits(inside, await leftoversIn(worktree, repository)))) return true;
    if ((await stashesOf(settings, worktree, repository)).length > 0) return true;
    if ((await new Submodules(worktree, repository).inspect(head)).edited.length > 0) return true;
    // Commits that are not on its branch could be lost with the worktree.
    if (!(await isReachable(git, head, [tip ?? base, ...bases]))) return true;
  }
  return tip !== undefined && !(await isMerged(git, tip, bases));
}

/**
 * Returns whether it is gone. A branch that never got a commit goes too, and so do ignored files that `rescue` leaves.
 */
export async function removeWorktreeIfUnused(
  settings: Settings,
  worktree: Worktree,
  rescue?: () => Promise<void>,
): Promise<boolean> {
  if (await holdsUnmergedWork(settings, worktree)) return false;
  if (!(await exists(worktree.repository))) return true;
  await rescue?.();
  const repository = await repositoryOf(settings, worktree);
  const tip = await repository.git.commitOf(`refs/heads/${worktree.branch}`);
  await remove(worktree, repository, tip === worktree.base ? tip : undefined);
  return true;
}

/** Whatever they hold. */
export async function removeWorktreeAndBranch(settings: Settings, worktree: Worktree): Promise<void> {
  const repository = await repositoryOf(settings, worktree);
  await remove(worktree, repository, await repository.git.commitOf(`refs/heads/${worktree.branch}`));
}

/** Given its `tip`, the branch goes too, unless somebody has it checked out. */
async function remove(worktree: Worktree, repository: Repository, tip: string | undefined): Promise<void> {
  const { branch, base } = worktree;
  const { git } = repository;
  await clear(worktree, repository);
  if (tip && !(await git.run(["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]))) {
    await git.run(
      ["update-ref", "--stdin"],
      `update ${reservationOf(branch)} ${base}\ndelete refs/heads/${branch} ${tip}\n`,
    );
  }
  await rm(unfinishedMarkerOf(worktree));
}

/** `git worktree prune` would also forget the operator's own worktrees on a disk that is not mounted. */
async function clear(worktree: Worktree, { ownDir }: Repository): Promise<void> {
  await mkdir(dirname(worktree.path), { recursive: true, mode: 0o700 });
  await writeFile(unfinishedMarkerOf(worktree), "");
  await removeOwnFolder(worktree.path);
  await removeOwnFolder(ownDir);
  await rm(settledIndexOf(worktree), { force: true });
}
