import { join } from "node:path";
import { ShuttingDown } from "../../base/errors.ts";
import type { Worktree } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import { exists } from "../../workspace/files/files.ts";
import { worktreesFolder } from "../../workspace/files/paths.ts";
import { BRANCH_FOLDER, reservationOf } from "../../workspace/git/branch-names.ts";
import { Git } from "../../workspace/git/git.ts";
import { createWorktree, removeWorktreeAndBranch } from "../../workspace/git/worktrees.ts";

interface ThrowAwayCheckout {
  /** The same after a restart, which then removes what was left. */
  name: string;
  repository: string;
  commit: string;
  signal: AbortSignal;
}

/** Runs `task` in a worktree of the commit, with a HOME that no agent has written. Both are removed afterwards. */
export async function withThrowAwayCheckout<T>(
  host: HostContext,
  { name, repository, commit, signal }: ThrowAwayCheckout,
  task: (checkout: { worktree: Worktree; machineKey: string }) => Promise<T>,
): Promise<T> {
  const worktree = worktreeNamed(host, name, repository, commit);
  const remove = (): Promise<void> => removeThrowAwayCheckout(host, name, repository);
  signal.throwIfAborted();
  // A crash may have left one, of another commit.
  await remove();
  try {
    signal.throwIfAborted();
    await createWorktree(host.settings, worktree);
    return await task({ worktree, machineKey: name });
  } finally {
    if (!(signal.reason instanceof ShuttingDown)) await remove();
  }
}

export const hasThrowAwayCheckout = (host: HostContext, name: string): Promise<boolean> => exists(pathOf(host, name));

export async function removeThrowAwayCheckout(host: HostContext, name: string, repository: string): Promise<void> {
  const { settings, processes } = host;
  const worktree = worktreeNamed(host, name, repository, `refs/heads/${BRANCH_FOLDER}/${name}`);
  await processes.sandbox.forget(name);
  await removeWorktreeAndBranch(settings, worktree);
  await (await Git.open(settings, repository)).run(["update-ref", "-d", reservationOf(worktree.branch)]);
}

const pathOf = ({ settings }: HostContext, name: string): string => join(worktreesFolder(settings), name);

function worktreeNamed(host: HostContext, name: string, repository: string, base: string): Worktree {
  return { path: pathOf(host, name), repository, branch: `${BRANCH_FOLDER}/${name}`, base };
}
