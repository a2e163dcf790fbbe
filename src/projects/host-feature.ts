import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { quote } from "../base/text.ts";
import type { Project } from "../domain/project.ts";
import type { Session } from "../domain/session.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { planWorktree } from "../workspace/git/worktrees.ts";
import { PROJECTS } from "./contract.ts";
import { inspectProject } from "./inspect.ts";
import { findProject } from "./registry.ts";
import { baseRefOf, checkoutOf, fetchBase } from "./repository.ts";
import { setUp } from "./set-up.ts";

/** Gives a project's task a worktree from the fresh base, confines it, and sets it up before its first turn. */
export const projects: CreateHostFeature = (host) => {
  const branchNames = new KeyedMutex();
  const setUps = new KeyedMutex();

  async function inProject(session: Session, project: Project, baseCommit: string | undefined): Promise<Session> {
    const base = await fetchBase(host, project);
    const checkout = await checkoutOf(host, project);
    const { worktree, cwd } = await planWorktree(host.settings, checkout, session.key.slice(-36), session.label);
    return {
      ...session,
      cwd,
      worktree: { ...worktree, base: baseCommit ?? base.commit, baseBranch: baseRefOf(base) },
      project: project.id,
      confinement: project.sandbox || session.confinement ? { network: project.network } : undefined,
    };
  }

  return {
    contracts: [PROJECTS.servedBy({ inspect: ({ project }) => inspectProject(host, project) })],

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
      const session =
        (await host.records.find(plan.session.key)) ?? (await inProject(plan.session, project, request.baseCommit));
      return { ...plan, session, ownsWorktree: true };
    },

    async beforeTurn(turn) {
      const { worktree } = turn.session;
      const project = await findProject(host, turn.session.project);
      if (!worktree || !project || !(project.setup || project.copy.length > 0)) return;
      await setUps.run(worktree.path, () => setUp(host, turn, project, worktree));
    },
  };
};
