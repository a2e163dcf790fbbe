import { changeIdOf } from "../changes/records.ts";
import { extendCard } from "../changes/shared.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { competitorOf } from "./competitor.ts";

/** Notes for each of a project's tasks who took it, what it cost, and how its first check went. */
export const league: CreateHostFeature = (host) => {
  const { settings, store } = host;

  extendCard(host, {
    async afterCheck({ change }) {
      const state = change.firstCheck?.state;
      if (state !== "passed" && state !== "failed") return;
      await store.taskResults.update(change.id, ({ firstCheck = state }) => ({ firstCheck }));
    },
  });

  return {
    async afterSpawn({ session, ownsWorktree }) {
      const { worktree, project } = session;
      if (!ownsWorktree || !worktree || !project) return;
      const agent = competitorOf(settings, session);
      const raceId = worktree.alternativeGroup;
      await store.taskResults.create({ id: changeIdOf(worktree), project, agent, raceId, usage: {} });
    },

    async afterTurn({ session: { key, worktree, project, usage } }) {
      if (!worktree || !project) return;
      await store.taskResults.update(changeIdOf(worktree), (result) => ({ usage: { ...result.usage, [key]: usage } }));
    },
  };
};
