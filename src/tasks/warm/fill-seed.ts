import type { HostContext } from "../../host/lifecycle/feature.ts";
import { isReachable } from "../../workspace/git/worktree-base.ts";
import { gitInside, type Repository } from "../../workspace/git/worktree-git.ts";
import { fingerprintOf } from "../projects/fingerprint.ts";
import type { CommandResult, ProjectCheckout } from "../projects/project-command.ts";

/** Runs a first set-up. If it is one of the base alone, in a new HOME, that HOME becomes the project's seed. */
export async function fillingSeed(
  { settings, processes }: HostContext,
  { session, machineKey, project, worktree, line }: ProjectCheckout & { line: string },
  repository: Repository,
  setUp: () => Promise<CommandResult>,
): Promise<CommandResult> {
  const { seeds } = processes.sandbox;
  const owner = machineKey ?? session.key;
  const key = { project: project.id, repository: worktree.repository };
  const fingerprint = await fingerprintOf(settings, worktree, repository, line);
  if ((await seeds.hasHome(owner)) || (await seeds.isFilledFrom(key, fingerprint))) return setUp();
  await seeds.fitTo(owner, key, fingerprint);

  const git = await gitInside(settings, worktree, repository);
  const base = worktree.baseBranch && (await git.commitOf(worktree.baseBranch));
  // A task may start from another's work. Files from `copy` are the operator's.
  const copied = project.copy.map((name) => `:(literal,exclude)${name}`);
  const isBase =
    base &&
    (await isReachable(git, "HEAD", [base])) &&
    !(await git.run([
      "status",
      "--porcelain",
      "--untracked-files=normal",
      "--ignore-submodules=dirty",
      "--",
      ...copied,
    ]));
  const result = await setUp();
  if (isBase && result.passed) await seeds.fillFrom(owner, key, fingerprint);
  return result;
}
