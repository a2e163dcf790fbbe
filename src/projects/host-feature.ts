import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { quote } from "../base/text.ts";
import { isSandboxed } from "../config/session-settings.ts";
import type { Project } from "../domain/project.ts";
import type { Session } from "../domain/session.ts";
import type { SpawnRequest } from "../domain/spawn.ts";
import { UNCONFINED_MEANS } from "../domain/unconfined.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { planWorktree } from "../workspace/git/worktrees.ts";
import { sandboxProblem } from "../workspace/sandbox/sandbox.ts";
import { confinesWork } from "./confinement.ts";
import { PROJECTS, type TaskBase } from "./contract.ts";
import { inspectProject } from "./inspect.ts";
import { findProject } from "./registry.ts";
import { baseRefOf, checkoutOf, fetchBase } from "./repository.ts";
import { setUp } from "./set-up.ts";
import { Trials } from "./trials.ts";

/** Gives a project's task a worktree from the fresh base, confines it, and keeps it set up. */
export const projects: CreateHostFeature = (host) => {
  const branchNames = new KeyedMutex();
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
    const { worktree, cwd } = await planWorktree(host.settings, checkout, session.key.slice(-36), session.label);
    return {
      ...session,
      cwd,
      worktree: { ...worktree, base: baseCommit ?? worktree.base, baseBranch },
      project: project.id,
      confinement: isConfined || session.confinement ? { network: project.network } : undefined,
    };
  }

  return {
    contracts: [
      PROJECTS.servedBy({
        inspect: ({ project }) => inspectProject(host, project),
        fetchBase: ({ project }) => latestBase(project),
        startTrial: (trial) => trials.start({ ...trial, worker: host.worker, startedAt: host.clock.now() }),
        checkSandbox: async () => ({ problem: await sandboxProblem(host.settings) }),
      }),
    ],

    start: () => trials.resume(),
    stop: async () => trials.stop(),

    // Two with one label could choose the same branch name.
    aroundSpawn: ({ project, parameters }, spawn) =>
      project && parameters.label ? branchNames.run(project, spawn) : spawn(),

    async planSpawn(plan, request) {
      if (!request.project) return plan;
      const project = await findProject(host, request.project);
      if (!project) {
        throw new Refusal(
          `This worker has no project ${quote(request.project)}. Add it to its config, and run \`/admin reload\`.`,
        );
      }
      // A request that is repeated after a restart needs no fetch.
      const session = (await host.records.find(plan.session.key)) ?? (await inProject(plan.session, project, request));
      return { ...plan, session, ownsWorktree: true };
    },

    async beforeTurn(turn) {
      const { session, place } = turn;
      const project = await findProject(host, session.project);
      if (!session.worktree || !project) return;
      const isUnconfined = project.sandbox && !isSandboxed(host.settings, session);
      if (place && session.lastTurnAt === undefined && isUnconfined && !(await confinesWork(host, project))) {
        const text = `🔓 This task runs unconfined: ${UNCONFINED_MEANS}.`;
        await host.poster.post(`${turn.id}/unconfined`, place, { kind: "notice", text });
      }
      await setUp(host, turn, project, session.worktree);
    },
  };
};
