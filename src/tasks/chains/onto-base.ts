import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { standsOnTask } from "../../domain/chain.ts";
import type { Project } from "../../domain/project.ts";
import type { ShipOutcome } from "../../domain/ship.ts";
import { Git } from "../../workspace/git/git.ts";
import { commitTree, mergeTrees } from "../../workspace/git/merge-trees.ts";
import type { TaskHost } from "../context.ts";
import { fetchBase } from "../projects/repository.ts";
import type { ShipJob } from "../shipping/method.ts";
import { moveToNewBase } from "../shipping/outcome.ts";
import { checkCommit } from "../shipping/trial-checkout.ts";

/**
 * A pull request's commit has the task's `from` as its parent, so a task that stands on another moves to the base first,
 * which has that one's change by now. Returns an outcome only where that ends the ship.
 */
export async function moveOntoBase(host: TaskHost, job: ShipJob, project: Project): Promise<ShipOutcome | undefined> {
  const outcome = !job.ship.onBase && standsOnTask(job.task) ? await planMove(host, job, project) : undefined;
  const { onBase } = job.ship;
  if (!onBase) return outcome;
  await moveToNewBase(host, job, onBase.from, onBase.tree);
  await job.save(onBase);
  return undefined;
}

async function planMove(host: TaskHost, job: ShipJob, project: Project): Promise<ShipOutcome | undefined> {
  const { task, ship, signal } = job;
  const git = await Git.open(host.settings, task.worktree.repository);
  const base = await fetchBase(host, project, signal);
  const { tree, conflict } = await mergeTrees(git, ship.from, ship.tree, base.commit);
  const on = { branch: base.branch, base: base.commit, tree };
  if (conflict) return { kind: "conflict", on, ...conflict };
  if (tree === (await git.run(["rev-parse", `${base.commit}^{tree}`])))
    throw new Refusal(`${quote(base.branch, 60)} already has this change. Discard the task, or ask for more.`);
  if (tree !== ship.tree) {
    const commit = await commitTree(git, tree, base.commit, ship.message);
    const { failure } = await checkCommit(host, { ...job, project }, commit, base);
    if (failure) return { kind: "check-failed", on, ...failure };
  }
  await job.save({ onBase: { from: base.commit, tree } });
  return undefined;
}
