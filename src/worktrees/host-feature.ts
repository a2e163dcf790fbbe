import { basename } from "node:path";
import { HOUR } from "../base/clock.ts";
import { Refusal } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { inBackground } from "../base/log.ts";
import { quote } from "../base/text.ts";
import { repeat } from "../base/waiting.ts";
import { workspaceOf } from "../config/session-settings.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import {
  createWorktree,
  diffWorktree,
  holdsUnmergedWork,
  planWorktree,
  removeWorktreeIfUnused,
} from "../workspace/git/worktrees.ts";
import { type Diff, shownDiffOf, WORKTREES } from "./contract.ts";
import { removeExpiredWork } from "./kept-work.ts";
import { keepUnversionedWork } from "./overwriting.ts";
import { othersUsing, ownerOf } from "./sharing.ts";

/** Gives a session a git worktree when its spawn asks for one, and removes it once nobody needs it. */
export const worktrees: CreateHostFeature = (host) => {
  const { settings, records } = host;
  const branchNames = new KeyedMutex();
  const folders = new KeyedMutex();

  async function diff({ key }: { key: string }): Promise<Diff> {
    const { worktree, project } = await records.get(key);
    if (!worktree)
      throw new Refusal("This session has no worktree. Spawn one with `worktree: True` to review changes.");
    await folders.run(worktree.path, () => createWorktree(settings, worktree));
    const base = project && ((await host.store.changes.find(basename(worktree.path)))?.from ?? worktree.base);
    return shownDiffOf(settings, worktree, await diffWorktree(settings, worktree, base));
  }

  return {
    contracts: [WORKTREES.servedBy({ diff })],

    async start() {
      const removeExpired = (): void => inBackground(host.log, "removing kept work", removeExpiredWork(host));
      repeat(host.clock, HOUR, host.draining, removeExpired);
    },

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

    // The work stays with the worktree's owner, so the sessions that only shared it may go.
    async beforeDelete(session) {
      const { worktree } = session;
      if (!worktree || (await ownerOf(host, worktree))?.key !== session.key) return;
      if (!(await folders.run(worktree.path, () => holdsUnmergedWork(settings, worktree)))) return;
      throw new Refusal(
        `This session has work on ${quote(worktree.branch)} that is not merged. Ship it, or \`/discard\` it in its thread, then delete.`,
      );
    },

    async closeSession(session) {
      const { worktree } = session;
      if (!worktree) return;
      await folders.run(worktree.path, async () => {
        if ((await othersUsing(host, session, worktree)).length > 0) return;
        await removeWorktreeIfUnused(settings, worktree, () => keepUnversionedWork(host, session, worktree));
      });
    },
  };
};
