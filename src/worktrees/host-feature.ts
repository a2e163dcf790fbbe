import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { workspaceOf } from "../config/session-settings.ts";
import type { Session, Worktree } from "../domain/session.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { createWorktree, diffWorktree, planWorktree, removeWorktreeIfUnused } from "../workspace/git/worktrees.ts";
import { type Diff, WORKTREES } from "./contract.ts";

/** Gives a session a git worktree when its spawn asks for one, and removes it once nobody needs it. */
export const worktrees: CreateHostFeature = ({ settings, store, records, workload }) => {
  const branchNames = new KeyedMutex();
  const folders = new KeyedMutex();

  async function isUsedByOthers({ key, worker }: Session, worktree: Worktree): Promise<boolean> {
    for (const other of await store.listings.inWorktree(worker, worktree)) {
      if (other.key === key) continue;
      if (!other.archivedAt || workload.isBusy(other.key) || (await records.threadOf(other.key))) return true;
    }
    return false;
  }

  async function diff({ key }: { key: string }): Promise<Diff> {
    const { worktree } = await records.get(key);
    if (!worktree)
      throw new Refusal("This session has no worktree. Spawn one with `worktree: True` to review changes.");
    await folders.run(worktree.path, () => createWorktree(settings, worktree));
    const { patch, ...summary } = await diffWorktree(settings, worktree);
    return { branch: worktree.branch, ...settings.secrets.hideIn(summary), patchBase64: patch.toString("base64") };
  }

  return {
    contracts: [WORKTREES.servedBy({ diff })],

    // Two at once could choose the same branch name.
    aroundSpawn: (request, spawn) => (request.parameters.worktree ? branchNames.run("", spawn) : spawn()),

    async planSpawn(plan, { parameters }) {
      const { session } = plan;
      if (parameters.worktree) {
        const own = await planWorktree(settings, workspaceOf(settings, session), session.key.slice(-36), session.label);
        return { ...plan, session: { ...session, ...own }, ownsWorktree: true };
      }
      return plan;
    },

    async openSession({ worktree }) {
      if (worktree) await folders.run(worktree.path, () => createWorktree(settings, worktree));
    },

    async closeSession(session) {
      const { worktree } = session;
      if (!worktree) return;
      await folders.run(worktree.path, async () => {
        if (!(await isUsedByOthers(session, worktree))) await removeWorktreeIfUnused(settings, worktree);
      });
    },
  };
};
