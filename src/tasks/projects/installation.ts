import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Worktree } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { exists, unlessMissing } from "../../workspace/files/files.ts";
import { notingLeftovers } from "../../workspace/git/leftovers.ts";
import { editedCopiesIn, notingInstalled, removeInstalled } from "../../workspace/git/unversioned-files.ts";
import { type Repository, repositoryOf } from "../../workspace/git/worktree-git.ts";
import { fillingSeed } from "../warm/fill-seed.ts";
import { keepFiles } from "../worktrees/kept-work.ts";
import { copyFiles } from "./copy.ts";
import { fingerprintOf, hasChangedInputs } from "./fingerprint.ts";
import { type CommandResult, type ProjectCheckout, runProjectCommand } from "./project-command.ts";

const worktrees = new KeyedMutex();

/** It goes with the worktree, so one that is brought back is set up again. */
const markerOf = ({ ownDir }: Repository): string => join(ownDir, "bobbin-set-up");

interface Options {
  /** The commit that the work in it is measured from. */
  from: string;
  /** Run it even if it has already failed on these very files. */
  retriesFailure: boolean;
  /** No agent has worked in it yet, so on the base it may fill the project's caches. */
  isUntouched?: boolean;
  onStart?(): void;
}

/**
 * Does `copy` once for each worktree, and `setup` whenever what it installs from has changed, whoever changed that.
 * Returns the result of `setup`, if it ran.
 */
export function setUpIfStale(
  host: HostContext,
  checkout: ProjectCheckout,
  { from, retriesFailure, isUntouched, onStart }: Options,
): Promise<CommandResult | undefined> {
  const { project, worktree } = checkout;
  const { setup: line } = project;
  return worktrees.run(worktree.path, async () => {
    if (!line && project.copy.length === 0) return undefined;
    const repository = await repositoryOf(host.settings, worktree);
    const fingerprint = async (): Promise<string> =>
      line ? fingerprintOf(host.settings, worktree, repository, line) : "";
    const marker = markerOf(repository);
    const last = await unlessMissing(readFile(marker, "utf8"));
    const isFirst = last === undefined;
    if (!isFirst) {
      const now = await fingerprint();
      if (!line || last === `passed ${now}` || (last === `failed ${now}` && !retriesFailure)) return undefined;
      // A run that is cut short leaves half an installation, which fits no files.
      await writeFile(marker, "");
    }

    onStart?.();
    if (isFirst) {
      const paths = await editedCopiesIn(worktree, repository);
      await keepFiles(host, checkout.session, { worktree, paths, how: "copy", because: "The set-up starts again" });
    }
    const result = await notingInstalled(host.settings, worktree, repository, isFirst ? project.copy : [], async () => {
      if (isFirst) await copyFiles(project, worktree);
      if (!line) return undefined;
      const followsChange =
        !isUntouched && (await hasChangedInputs(host.settings, worktree, repository, project, from));
      const run = (): Promise<CommandResult> =>
        notingLeftovers(host.settings, worktree, repository, { isFirst, followsChange }, () =>
          runProjectCommand(host, { ...checkout, line }),
        );
      return isFirst && isUntouched ? fillingSeed(host, { ...checkout, line }, repository, run) : run();
    });
    const passed = result?.passed ?? true;
    // Taken afterwards, since a set-up may write a lock file.
    if (passed || !isFirst) await writeFile(marker, `${passed ? "passed" : "failed"} ${await fingerprint()}`);
    return result;
  });
}

/** Removes what `setup` made, and has the next set-up count as the worktree's first. */
export function forgetSetUp({ settings }: HostContext, worktree: Worktree): Promise<void> {
  return worktrees.run(worktree.path, async () => {
    const repository = await repositoryOf(settings, worktree);
    if (!(await exists(markerOf(repository)))) return;
    await removeInstalled(settings, worktree, repository);
    await rm(markerOf(repository));
  });
}

/** Removes what `setup` made, until it is next needed. No set-up starts after `isIdle` has agreed. Returns whether it did. */
export function uninstall(
  { settings }: HostContext,
  worktree: Worktree,
  isIdle: () => Promise<boolean>,
): Promise<boolean> {
  return worktrees.run(worktree.path, async () => {
    if (!(await exists(join(worktree.path, ".git")))) return false;
    const repository = await repositoryOf(settings, worktree);
    if (!(await unlessMissing(readFile(markerOf(repository), "utf8"))) || !(await isIdle())) return false;
    await writeFile(markerOf(repository), "");
    await removeInstalled(settings, worktree, repository);
    return true;
  });
}
