import { join } from "node:path";
import { Refusal, ShuttingDown } from "../base/errors.ts";
import { quote, tail } from "../base/text.ts";
import type { Project } from "../domain/project.ts";
import type { Session, Worktree } from "../domain/session.ts";
import type { Ship } from "../domain/ship.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { prepareCheckout, runProjectCommand } from "../projects/project-command.ts";
import { worktreesFolder } from "../workspace/files/paths.ts";
import { BRANCH_FOLDER, reservationOf } from "../workspace/git/branch-names.ts";
import { Git } from "../workspace/git/git.ts";
import { createWorktree, removeWorktreeAndBranch } from "../workspace/git/worktrees.ts";

const OUTPUT_KEPT = 6000;

interface Trial {
  ship: Ship;
  session: Session;
  project: Project;
  signal: AbortSignal;
}

/** Runs `setup` and `check` on the commit in a throw-away checkout. Gives how the check failed, if it did. */
export async function checkCommit(
  host: HostContext,
  { ship, session, project, signal }: Trial,
  commit: string,
): Promise<{ summary: string; output: string } | undefined> {
  if (!project.check) return undefined;
  const { settings } = host;
  const name = `merge-${ship.id.slice(0, 12)}`;
  const worktree: Worktree = {
    path: join(worktreesFolder(settings), name),
    repository: ship.worktree.repository,
    branch: `${BRANCH_FOLDER}/${name}`,
    base: commit,
  };
  const remove = async (): Promise<void> => {
    await removeWorktreeAndBranch(settings, worktree);
    await (await Git.open(settings, worktree.repository)).run(["update-ref", "-d", reservationOf(worktree.branch)]);
  };
  signal.throwIfAborted();
  // A crash may have left one, of another commit.
  await remove();
  try {
    signal.throwIfAborted();
    await createWorktree(settings, worktree);
    const setting = { session, project, worktree, signal };
    const setup = await prepareCheckout(host, setting);
    if (setup && !setup.passed) {
      const output = quote(tail(setup.output.trim(), 250));
      throw new Refusal(`The set-up failed in a fresh checkout: ${output}. Mend that, and merge again.`);
    }
    const { passed, summary, output } = await runProjectCommand(host, { ...setting, line: project.check });
    signal.throwIfAborted();
    return passed ? undefined : { summary, output: tail(output, OUTPUT_KEPT) };
  } finally {
    if (!(signal.reason instanceof ShuttingDown)) await remove();
  }
}
