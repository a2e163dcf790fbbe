import { join } from "node:path";
import { ShuttingDown } from "../../base/errors.ts";
import type { Worktree } from "../../domain/session.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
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
  { settings, processes }: HostContext,
  { name, repository, commit, signal }: ThrowAwayCheckout,
  task: (checkout: { worktree: Worktree; machineKey: string }) => Promise<T>,
): Promise<T> {
  const branch = `${BRANCH_FOLDER}/${name}`;
  const worktree: Worktree = { path: join(worktreesFolder(settings), name), repository, branch, base: commit };
  const remove = async (): Promise<void> => {
    await processes.sandbox.forget(name);
    await removeWorktreeAndBranch(settings, worktree);
    await (await Git.open(settings, repository)).run(["update-ref", "-d", reservationOf(branch)]);
  };
  signal.throwIfAborted();
  // A crash may have left one, of another commit.
  await remove();
  try {
    signal.throwIfAborted();
    await createWorktree(settings, worktree);
    return await task({ worktree, machineKey: name });
  } finally {
    if (!(signal.reason instanceof ShuttingDown)) await remove();
  }
}
