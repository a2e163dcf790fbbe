import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { isSandboxed } from "../../config/session-settings.ts";
import type { Project } from "../../domain/project.ts";
import { privatePlaceOf, type Session } from "../../domain/session.ts";
import type { SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import { planWorktree } from "../../workspace/git/worktrees.ts";
import { sandboxProblem } from "../../workspace/sandbox/sandbox.ts";
import type { TaskHost } from "../context.ts";
import type { Spares } from "../warm/spares.ts";
import { confinesWork } from "./confinement.ts";
import { PROJECTS, type TaskBase } from "./contract.ts";
import { inspectProject } from "./inspect.ts";
import { findProject } from "./registry.ts";
import { baseRefOf, checkoutOf, fetchBase } from "./repository.ts";
import { Trials } from "./trials.ts";

const BRANCH_WORDS = 5;

export interface ProjectSteps {
  contract: Served;
  start(): Promise<void>;
  stop(): void;
  planSpawn(plan: SpawnPlan, request: SpawnRequest): Promise<SpawnPlan>;
}

/** Gives a project's task a worktree from the fresh base, and confines it. */
export function projects(host: TaskHost, spares: Pick<Spares, "pathFor">): ProjectSteps {
  const trials = new Trials(host);

  async function latestBase(project: Project): Promise<TaskBase> {
    const base = await fetchBase(host, project, host.draining);
    return { baseCommit: base.commit, baseBranch: baseRefOf(base) };
  }

  async function inProject(session: Session, project: Project, request: SpawnRequest): Promise<Session> {
    const isConfined = await confinesWork(host, project);
    if (project.sandbox && !isConfined && isSandboxed(host.settings, session)) {
      throw new Refusal(
        "The sandbox cannot start, and `sandbox.mode` or `acp.sandbox` confines this task even after Run unconfined. `bobbin doctor` gives the fix.",
      );
    }
    const { baseCommit, baseBranch } = request.baseBranch ? request : await latestBase(project);
    const checkout = await checkoutOf(host, project);
    const { worktree, cwd } = await planWorktree(
      host.settings,
      checkout,
      session.key.slice(-36),
      branchWordsOf(session),
    );
    const planned = { ...worktree, base: baseCommit ?? worktree.base, baseBranch };
    const task = {
      ...session,
      project: project.id,
      confinement: isConfined || session.confinement ? { network: project.network } : undefined,
    };
    // A spare is set up for the base, and would be kept from a task that can use it now.
    const spare = request.after ? undefined : await spares.pathFor(task, project, planned);
    return { ...task, cwd: spare ?? cwd, worktree: { ...planned, path: spare ?? planned.path } };
  }

  return {
    contract: PROJECTS.servedBy({
      inspect: ({ project }) => inspectProject(host, project),
      fetchBase: ({ project }) => latestBase(project),
      startTrial: (trial) => trials.start({ ...trial, worker: host.worker, startedAt: host.clock.now() }),
      checkSandbox: async () => ({ problem: await sandboxProblem(host.settings) }),
    }),

    start: () => trials.resume(),
    stop: () => trials.stop(),

    async planSpawn(plan, request) {
      if (!request.project) return plan;
      const project = await findProject(host, request.project);
      if (!project) {
        throw new Refusal(
          `This worker has no project ${quote(request.project)}. Add it to its config, and run \`/admin reload\`.`,
        );
      }
      // A request that is repeated after a restart needs no fetch.
      const session = (await host.sessions.find(plan.session.key)) ?? (await inProject(plan.session, project, request));
      return { ...plan, session, ownsWorktree: true };
    },
  };
}

/** A branch's name shows in the repository, so a private task's says nothing. */
function branchWordsOf(session: Session): string | undefined {
  if (privatePlaceOf(session)) return undefined;
  return (
    session.label ??
    session.task
      ?.toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.slice(0, BRANCH_WORDS)
      .join("-")
  );
}
