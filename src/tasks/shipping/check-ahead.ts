import { MINUTE } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { awaitsEarlier } from "../../domain/chain.ts";
import type { Project } from "../../domain/project.ts";
import type { CheckAhead, Task } from "../../domain/task.ts";
import { statusOf } from "../../domain/task-status.ts";
import { Git } from "../../workspace/git/git.ts";
import { mergeTrees } from "../../workspace/git/merge-trees.ts";
import { type CleanCheck, checkInCleanCheckout } from "../checks/clean-check.ts";
import type { TaskHost } from "../context.ts";
import { type Evidence, jobKeyOf, type OpenTask } from "../evidence.ts";
import { type Base, fetchBase } from "../projects/repository.ts";
import { commitToRehearse } from "./commit.ts";
import { authorOf, proposedMessage, withTrailer } from "./commit-message.ts";
import type { ShipJob } from "./method.ts";

const versionOf = ({ from, tree }: Task, { setup = "", check = "" }: Project, base: string): string =>
  idFrom(from, tree, base, setup, check);

/** Jobs run one at a time, so a project's tasks share it. It is named like the queue's, as a check can see its path. */
export const checkoutNameOf = ({ worker }: TaskHost, { id }: Project): string =>
  `merge-${idFrom("ahead", worker, id).slice(0, 12)}`;

/** Checks a ready task's merge, so that the tap finds the result. */
export const checkAheadEvidence: Evidence = {
  name: "check-ahead",
  isJoinedByShip: true,
  async plan(host, { task, project, session }) {
    const { check, ship = "merge" } = project;
    // While it awaits an earlier task, the base lacks what it stands on.
    if (!check || ship !== "merge" || statusOf(task).name !== "ready" || awaitsEarlier(task)) return undefined;
    // The project's findings hold its open tasks, each with the latest known base.
    const compared = (await host.store.collisions.findingsOf(host.worker, project.id)).tasks[task.id];
    const version = compared && versionOf(task, project, compared.base?.commit ?? task.from);
    if (!version || task.checkAhead?.version === version) return undefined;
    const plan = { task, session, project: { ...project, check }, version };
    let fetched: Promise<Base> | undefined;
    // The known commit may lack its LFS files and submodules, if somebody else fetched it.
    const prepare = (signal: AbortSignal): Promise<Base> => (fetched ??= fetchBase(host, project, signal));
    return { version, prepare, run: async (signal) => checkAhead(host, plan, await prepare(signal), signal) };
  },
};

/** Lets a check of this very merge finish, unless it takes far longer than the card's did. Any other is called off. */
export async function joinCheckAhead(host: TaskHost, job: ShipJob, project: Project, base: Base): Promise<void> {
  const { task, signal } = job;
  const patienceMs = MINUTE + 2 * (task.check?.elapsedMs ?? 0);
  const key = jobKeyOf(checkAheadEvidence, task.id);
  await host.background.join(key, versionOf(task, project, base.commit), { signal, patienceMs });
  void host.background.cancel(key);
}

interface Plan extends OpenTask {
  project: CleanCheck["project"];
  version: string;
}

async function checkAhead(host: TaskHost, plan: Plan, base: Base, signal: AbortSignal): Promise<void> {
  const { task, project, version } = plan;
  if (versionOf(task, project, base.commit) !== version) host.reconcilers.project.soon(project.id);
  const failure = await failureOn(host, plan, base, signal).catch((error: unknown) => {
    if (signal.aborted || !(error instanceof Refusal)) throw error;
    // Trying again would end the same way. The merge finds no result, and gives the reason if it still holds.
    host.log.info({ err: error, task: task.id }, "A merge could not be checked ahead.");
    return undefined;
  });
  signal.throwIfAborted();
  await host.tasks.report(task.id, { type: "checked-ahead", checkAhead: { version, tree: task.tree, failure } });
}

async function failureOn(
  host: TaskHost,
  { task, project, session }: Plan,
  base: Base,
  signal: AbortSignal,
): Promise<CheckAhead["failure"]> {
  const { settings } = host;
  const { repository } = task.worktree;
  const git = await Git.open(settings, repository);
  const { tree, conflict } = await mergeTrees(git, task.from, task.tree, base.commit);
  if (conflict || tree === (await git.run(["rev-parse", `${base.commit}^{tree}`]))) return undefined;

  const message = withTrailer(settings, session, task, proposedMessage(session, task));
  const author = task.askedBy && authorOf(settings, task.askedBy);
  const commit = await commitToRehearse(host, project, { tree, parents: [base.commit], message }, author, signal);
  const check = { session, project, repository, commit, name: checkoutNameOf(host, project), signal };
  const { passed, step, summary } = await checkInCleanCheckout(host, { ...check, isBackground: true });
  return passed ? undefined : { step, summary, branch: base.branch };
}
