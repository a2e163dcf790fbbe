import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Project } from "../../domain/project.ts";
import type { ShipOutcome } from "../../domain/ship.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { isReachable } from "../../workspace/git/worktree-base.ts";
import type { TaskHost } from "../context.ts";
import { type Base, fetchBase, networkGit } from "../projects/repository.ts";
import { advanceBranch, pushCommit } from "./base-branch.ts";
import { joinCheckAhead } from "./check-ahead.ts";
import { commitToShip } from "./commit.ts";
import { withTrailer } from "./commit-message.ts";
import type { ShipJob, ShipMethod } from "./method.ts";
import { checkCommit } from "./trial-checkout.ts";

/** How often the base may move between the check and the push. */
const MOST_ROUNDS = 3;

export const merge: ShipMethod = {
  name: "merge",
  label: "Merge",
  messageLabel: "Commit message",
  underWay: "In the merge queue",
  failed: "Not merged",
  carryOut: mergeIntoBase,
};

/**
 * Squashes the change onto the latest base, checks that, and moves the base to it. The commit is stored before it is
 * pushed, and each round looks for it on the base first: neither a crash nor a lost reply lands it twice.
 */
async function mergeIntoBase(host: TaskHost, job: ShipJob, project: Project): Promise<ShipOutcome> {
  const git = await Git.open(host.settings, job.task.worktree.repository);
  let refused: Refusal | undefined;
  for (let round = 0; ; round++) {
    const base = await fetchBase(host, project, job.signal).catch((error: unknown) => {
      throw job.ship.candidate && error instanceof Refusal ? unknownFate(refused ?? error) : error;
    });
    let { candidate } = job.ship;
    if (candidate && (await isReachable(git, candidate.commit, [base.commit]))) return { kind: "merged", ...candidate };

    if (candidate?.on.base === base.commit) {
      if (refused) throw refused;
    } else {
      if (round >= MOST_ROUNDS) throw new Refusal(`${quote(base.branch)} kept moving during the check. Merge again.`);
      const { tree, conflict } = await mergeTrees(git, job.ship.from, job.ship.tree, base.commit);
      const on = { branch: base.branch, base: base.commit, tree };
      if (conflict) return { kind: "conflict", on, ...conflict };
      if (tree === (await git.run(["rev-parse", `${base.commit}^{tree}`]))) return { kind: "already-there", on };
      const message = withTrailer(host.settings, job.session, job.task, job.ship.message);
      const commit = await commitToShip(host, project, job, { tree, parents: [base.commit], message });
      await joinCheckAhead(host, job, project, base);
      const { failure, remark } = await checkCommit(host, { ...job, project }, commit, base);
      if (failure) return { kind: "check-failed", on, ...failure };
      candidate = { on, commit, remark };
      job.signal.throwIfAborted();
      await job.save({ candidate });
    }

    try {
      await moveBaseBranch(await networkGit(host, project, job.signal), base, candidate.commit);
      return { kind: "merged", ...candidate };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused = error;
    }
  }
}

function unknownFate({ message }: Refusal): Refusal {
  return new Refusal(`${message} Then merge again: if the push did arrive, nothing lands twice.`);
}

async function moveBaseBranch(git: Git, base: Base, commit: string): Promise<void> {
  const { branch, remote } = base;
  if (remote === undefined) return advanceBranch(git.settings, git, { branch, base: base.commit }, commit);
  await pushCommit(git, { remote, branch, tip: base.commit }, commit);
}
