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
import { findProject } from "../projects/registry.ts";
import { type Base, fetchBase } from "../projects/repository.ts";
import { msUntilQuiet } from "../quiet.ts";
import { commitToRehearse } from "./commit.ts";
import { authorOf, proposedMessage, withTrailer } from "./commit-message.ts";
import type { ShipJob } from "./method.ts";

const jobKeyOf = (taskId: string): string => `check-ahead/${taskId}`;

const versionOf = ({ from, tree }: Task, { setup = "", check = "" }: Project, base: string): string =>
  idFrom(from, tree, base, setup, check);

/** Jobs run one at a time, so a project's tasks share it. It is named like the queue's, as a check can see its path. */
export const checkoutNameOf = ({ worker }: TaskHost, { id }: Project): string =>
  `merge-${idFrom("ahead", worker, id).slice(0, 12)}`;

/** Has a ready task's merge checked in the background, so that the tap finds the result. */
export async function reconcileCheckAhead(host: TaskHost, id: string): Promise<number | undefined> {
  const { store, worker, background } = host;
  const task = await store.tasks.find(id);
  // The merge joins a job that is under way.
  if (task?.state === "shipping") return undefined;
  const project = task && statusOf(task).name === "ready" ? await findProject(host, task.project) : undefined;
  if (!task || !project?.check || (project.ship ?? "merge") !== "merge") return void cancelCheckAhead(host, id);

  // The base lacks what it stands on.
  if (awaitsEarlier(task)) return void cancelCheckAhead(host, id);

  const wait = msUntilQuiet(host, task);
  if (wait > 0) {
    void cancelCheckAhead(host, id);
    return wait;
  }
  // The project's findings hold its open tasks, each with the latest known base.
  const compared = (await store.collisions.findingsOf(worker, project.id)).tasks[id];
  if (!compared) return void cancelCheckAhead(host, id);
  const version = versionOf(task, project, compared.base?.commit ?? task.from);
  if (task.checkAhead?.version === version) return void cancelCheckAhead(host, id);
  const plan = { task, project: { ...project, check: project.check }, version };
  background.want({ key: jobKeyOf(id), version, run: (signal) => checkAhead(host, plan, signal) });
  return undefined;
}

export const cancelCheckAhead = ({ background }: TaskHost, taskId: string): Promise<void> =>
  background.cancel(jobKeyOf(taskId));

/** Lets a check of this very merge finish, unless it takes far longer than the card's did. Any other is called off. */
export async function joinCheckAhead(host: TaskHost, job: ShipJob, project: Project, base: Base): Promise<void> {
  const { task, signal } = job;
  const patienceMs = MINUTE + 2 * (task.check?.elapsedMs ?? 0);
  await host.background.join(jobKeyOf(task.id), versionOf(task, project, base.commit), { signal, patienceMs });
  void cancelCheckAhead(host, task.id);
}

interface Plan {
  task: Task;
  project: CleanCheck["project"];
  version: string;
}

async function checkAhead(host: TaskHost, plan: Plan, signal: AbortSignal): Promise<void> {
  const { task, project, version } = plan;
  // The known commit may lack its LFS files and submodules, if somebody else fetched it.
  const base = await fetchBase(host, project, signal);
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
  { task, project }: Plan,
  base: Base,
  signal: AbortSignal,
): Promise<CheckAhead["failure"]> {
  const { settings } = host;
  const { repository } = task.worktree;
  const session = await host.sessions.get(task.sessions[0]?.key ?? task.sessionKey);
  if (session.archivedAt !== undefined) throw new Refusal("Its session has been closed.");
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
