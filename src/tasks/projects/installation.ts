import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { unlessMissing } from "../../workspace/files/files.ts";
import { notingInstalled } from "../../workspace/git/unversioned-files.ts";
import { repositoryOf } from "../../workspace/git/worktree-git.ts";
import { copyFiles } from "./copy.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { type CommandResult, type ProjectCheckout, runProjectCommand } from "./project-command.ts";

const worktrees = new KeyedMutex();

interface Options {
  /** Run it even if it has already failed on these very files. */
  retriesFailure: boolean;
  onStart?(): void;
}

/**
 * Does `copy` once for each worktree, and `setup` whenever what it installs from has changed, whoever changed that.
 * Returns the result of `setup`, if it ran.
 */
export function setUpIfStale(
  host: HostContext,
  checkout: ProjectCheckout,
  { retriesFailure, onStart }: Options,
): Promise<CommandResult | undefined> {
  const { project, worktree } = checkout;
  const { setup: line } = project;
  return worktrees.run(worktree.path, async () => {
    if (!line && project.copy.length === 0) return undefined;
    const repository = await repositoryOf(host.settings, worktree);
    const fingerprint = async (): Promise<string> =>
      line ? fingerprintOf(host.settings, worktree, repository, line) : "";
    // It goes with the worktree, so one that is brought back is set up again.
    const marker = join(repository.ownDir, "bobbin-set-up");
    const last = await unlessMissing(readFile(marker, "utf8"));
    const isFirst = last === undefined;
    if (!isFirst) {
      const now = await fingerprint();
      if (!line || last === `passed ${now}` || (last === `failed ${now}` && !retriesFailure)) return undefined;
      // A run that is cut short leaves half an installation, which fits no files.
      await writeFile(marker, "");
    }

    onStart?.();
    const result = await notingInstalled(host.settings, worktree, repository, isFirst ? project.copy : [], async () => {
      if (isFirst) await copyFiles(project, worktree);
      return line ? runProjectCommand(host, { ...checkout, line }) : undefined;
    });
    const passed = result?.passed ?? true;
    // Taken afterwards, since a set-up may write a lock file.
    if (passed || !isFirst) await writeFile(marker, `${passed ? "passed" : "failed"} ${await fingerprint()}`);
    return result;
  });
}
