import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { DAY } from "../../base/clock.ts";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { Worktree } from "../../domain/session.ts";
import { taskIdOf } from "../../domain/task.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import type { Services } from "../../transport/services.ts";
import { unlessMissing } from "../../workspace/files/files.ts";
import { untrackedFiles } from "../../workspace/git/leftovers.ts";
import { gitInside, repositoryOf } from "../../workspace/git/worktree-git.ts";
import { readRecord, writeRecord } from "../warm/records.ts";
import { type CommandResult, type ProjectCheckout, prepareCheckout, runProjectCommand } from "./project-command.ts";
import { withThrowAwayCheckout } from "./throw-away-checkout.ts";

/** They must fit one command line. */
const MOST_FILES = 500;

async function runGit(settings: Settings, worktree: Worktree, args: string[]): Promise<string> {
  return (await gitInside(settings, worktree, await repositoryOf(settings, worktree))).run(args);
}

/** The files that git neither tracks nor ignores. */
export async function untrackedFilesIn(settings: Settings, worktree: Worktree): Promise<string[]> {
  return untrackedFiles(settings, worktree, await repositoryOf(settings, worktree));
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

/**
 * Runs the check, and keeps its build output, such as test programs, out of the change. A file that git tracks by now
 * stays. Where no trial has told what that output is, a check that writes new files is run on the base to find out.
 */
export async function runCheckCleanly(
  host: HostContext,
  checkout: ProjectCheckout & { line: string },
): Promise<CommandResult> {
  const { settings, clock } = host;
  const { project, worktree, line } = checkout;
  const began = Date.now();
  const result = await runProjectCommand(host, checkout);
  const learnt = await readRecord(settings, project.id, "check-output");
  const isFresh = learnt && clock.now() - learnt.at < DAY;
  let files = [project.checkOutput, isFresh ? learnt : undefined].find((known) => known?.check === line)?.files;
  if (!files && (await hasWrittenNewFile(settings, worktree, began))) {
    files = await outputOnBase(host, checkout);
    await writeRecord(settings, project.id, "check-output", { check: line, at: clock.now(), files });
  }
  if (files?.length)
    await runGit(settings, worktree, [
      "clean",
      "--force",
      "--quiet",
      "--",
      ...files.map((file) => `:(literal)${file}`),
    ]);
  return result;
}

async function hasWrittenNewFile(settings: Settings, worktree: Worktree, since: number): Promise<boolean> {
  for (const name of await untrackedFilesIn(settings, worktree))
    if (((await unlessMissing(lstat(join(worktree.path, name))))?.ctimeMs ?? 0) > since) return true;
  return false;
}

function outputOnBase(host: HostContext, checkout: ProjectCheckout & { line: string }): Promise<string[]> {
  const { worktree, signal } = checkout;
  const base = { name: `base-${taskIdOf(worktree)}`, repository: worktree.repository, commit: worktree.base, signal };
  return withThrowAwayCheckout(host, base, async (fresh) => {
    if ((await prepareCheckout(host, { ...checkout, ...fresh }))?.passed === false) return [];
    const fromSetup = new Set(await untrackedFilesIn(host.settings, fresh.worktree));
    await runProjectCommand(host, { ...checkout, ...fresh });
    const left = await untrackedFilesIn(host.settings, fresh.worktree);
    return left.filter((file) => !fromSetup.has(file)).slice(0, MOST_FILES);
  });
}
