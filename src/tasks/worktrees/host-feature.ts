import { HOUR } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { repeat } from "../../base/waiting.ts";
import { workspaceOf } from "../../config/session-settings.ts";
import type { Session } from "../../domain/session.ts";
import type { SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import {
  createWorktree,
  diffWorktree,
  holdsUnmergedWork,
  planWorktree,
  removeWorktreeIfUnused,
} from "../../workspace/git/worktrees.ts";
import { learnSecretsOf } from "../projects/secrets.ts";
import { findTask } from "../records.ts";
import { type Diff, shownDiffOf, WORKTREES } from "./contract.ts";
import { keepUnversionedWork, removeExpiredWork } from "./kept-work.ts";
import { othersUsing, ownerOf } from "./sharing.ts";

export interface Worktrees {
  contract: Served;
  start(): Promise<void>;
  aroundSpawn<T>(request: SpawnRequest, spawn: () => Promise<T>): Promise<T>;
  /** Runs `work` while none of the project's spawns is under way. */
  betweenSpawns(projectId: string, work: () => Promise<void>): Promise<void>;
  planSpawn(plan: SpawnPlan, request: SpawnRequest): Promise<SpawnPlan>;
  /** Makes it, or brings it back. */
  open(session: Session): Promise<void>;
  /** Removes it, unless it holds unmerged work or another session needs it. */
  close(session: Session): Promise<void>;
  requireMerged(session: Session): Promise<void>;
}

/** Gives a session a git worktree when its spawn asks for one, and removes it once nobody needs it. */
export function worktrees(host: HostContext): Worktrees {
  const { settings, sessions } = host;
  const branchNames = new KeyedMutex();
  const folders = new KeyedMutex();

  async function open(session: Session): Promise<void> {
    const { worktree } = session;
    if (!worktree) return;
    const base = (await findTask(host, session))?.from ?? worktree.base;
    await folders.run(worktree.path, () => createWorktree(settings, { ...worktree, base }));
  }

  async function diff({ key }: { key: string }): Promise<Diff> {
    const session = await sessions.get(key);
    const { worktree, project } = session;
    if (!worktree)
      throw new Refusal("This session has no worktree. Spawn one with `worktree: True` to review changes.");
    const task = await findTask(host, session);
    await learnSecretsOf(host, session);
    return shownDiffOf(settings, worktree, await diffWorktree(settings, worktree, project && task?.from));
  }

  return {
    contract: WORKTREES.servedBy({ diff }),
    open,

    async start() {
      const removeExpired = (): void => inBackground(host.log, "removing kept work", removeExpiredWork(host));
      repeat(host.clock, HOUR, host.draining, removeExpired);
    },

    // Two at once could choose the same branch name, or the same spare checkout.
    aroundSpawn: ({ project, parameters }, spawn) =>
      project || parameters.worktree ? branchNames.run(project ?? "", spawn) : spawn(),

    betweenSpawns: (projectId, work) => branchNames.run(projectId, work),

    async planSpawn(plan, { parameters }) {
      if (!parameters.worktree) return plan;
      const { session } = plan;
      const own = await planWorktree(settings, workspaceOf(settings, session), session.key.slice(-36), session.label);
      return { ...plan, session: { ...session, ...own }, ownsWorktree: true };
    },

    async close(session) {
      const { worktree } = session;
      if (!worktree) return;
      await folders.run(worktree.path, async () => {
        if ((await othersUsing(host, session, worktree)).length > 0) return;
        await removeWorktreeIfUnused(settings, worktree, () => keepUnversionedWork(host, session, worktree));
      });
    },

    // The work stays with the worktree's owner, so the sessions that only shared it may go.
    async requireMerged(session) {
      const { worktree } = session;
      if (!worktree || (await ownerOf(host, worktree))?.key !== session.key) return;
      if (!(await folders.run(worktree.path, () => holdsUnmergedWork(settings, worktree)))) return;
      throw new Refusal(
        `This session has work on ${quote(worktree.branch)} that is not merged. Ship it, or \`/discard\` it in its thread, then delete.`,
      );
    },
  };
}
