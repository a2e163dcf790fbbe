import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { Worktree } from "../../domain/session.ts";
import type { Services } from "../../transport/services.ts";
import { gitInside, repositoryOf } from "../../workspace/git/worktree-git.ts";

/** They must fit one command line. */
const MOST_FILES = 500;

async function runGit(settings: Settings, worktree: Worktree, args: string[]): Promise<string> {
  return (await gitInside(settings, worktree, await repositoryOf(settings, worktree))).run(args);
}

/** The files that git neither tracks nor ignores. */
export async function untrackedFilesIn(settings: Settings, worktree: Worktree): Promise<string[]> {
  const listed = await runGit(settings, worktree, ["ls-files", "-z", "--others", "--exclude-standard"]);
  return listed.split("\0").filter(Boolean);
}

/**
 * Stores the files that the check made on the untouched base, which are nobody's work. Returns those that it stored.
 */
export async function saveCheckOutput({ store }: Services, { id, check }: Project, made: string[]): Promise<string[]> {
  const project = await store.projects.find(id);
  if (!project || !check) return [];
  const files = made.slice(0, MOST_FILES);
  await store.projects.save({ ...project, checkOutput: { check, files } });
  return files;
}

/** Keeps build output, such as test programs, out of a change. A file that git tracks by now stays. */
export async function removeCheckOutput(settings: Settings, project: Project, worktree: Worktree): Promise<void> {
  const { check, files = [] } = project.checkOutput ?? {};
  if (check !== project.check || files.length === 0) return;
  await runGit(settings, worktree, ["clean", "--force", "--quiet", "--", ...files.map((file) => `:(literal)${file}`)]);
}
