import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { Review } from "../../domain/review.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists, removeTree } from "../../workspace/files/files.ts";
import { worktreesFolder } from "../../workspace/files/paths.ts";
import { Git } from "../../workspace/git/git.ts";
import { commitTree } from "../../workspace/git/merge-trees.ts";
import { copyFiles } from "../projects/copy.ts";

export const copyPathOf = (settings: Settings, reviewId: string): string =>
  join(worktreesFolder(settings), `review-${reviewId}`);

const draftOf = (path: string): string => `${path}.unfinished`;

/**
 * Makes a repository of its own with two commits, the base's files and the change. Unlike a worktree it shares nothing
 * with the author's, and holds none of the author's commit messages.
 */
export async function makeCopy(
  settings: Settings,
  { id, from, tree }: Review,
  worktree: Worktree,
  project: Project | undefined,
): Promise<void> {
  const path = copyPathOf(settings, id);
  if (await exists(path)) return;
  const draft = draftOf(path);
  await removeTree(draft);
  await mkdir(draft, { recursive: true, mode: 0o700 });

  const source = await Git.open(settings, worktree.repository);
  const format = await source.run(["rev-parse", "--show-object-format"]);
  const objects = await source.run(["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
  const git = await Git.open(settings, draft, { GIT_LFS_SKIP_SMUDGE: "1" });
  await git.run(["init", "--quiet", "--template=", `--object-format=${format}`, "--initial-branch=review"]);
  const borrowed = join(draft, ".git/objects/info/alternates");
  await writeFile(borrowed, `${objects}\n`);
  const base = await commitTree(git, from, undefined, "Before the change\n");
  await git.run(["reset", "--quiet", "--hard", await commitTree(git, tree, base, "The change\n")]);
  await git.run(["repack", "-adq"]);
  await rm(borrowed);

  if (project) await copyFiles(project, { ...worktree, path: draft });
  await rename(draft, path);
}

export async function removeCopy(settings: Settings, reviewId: string): Promise<void> {
  const path = copyPathOf(settings, reviewId);
  await Promise.all([path, draftOf(path)].map(removeTree));
}
