import { inBackground } from "../base/log.ts";
import { changeIdOf } from "../changes/records.ts";
import { extendCard } from "../changes/shared.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import { cardAdditions } from "./card.ts";
import { versionOf } from "./comparison.ts";
import { COLLISIONS } from "./contract.ts";
import { Lookout } from "./lookout.ts";
import { finishUpdates, updateBase } from "./update.ts";

/** Says on a project's cards which tasks conflict with each other or with the base, and brings the base in. */
export const collisions: CreateHostFeature = (host) => {
  const { records, bus, worker, log } = host;
  const lookout = new Lookout(host);
  /** By the change's id. Most saves are about its check, and leave its files alone. */
  const versions = new Map<string, string>();

  async function lookAtProjectOf(key: string | undefined): Promise<void> {
    const session = key === undefined ? undefined : await records.find(key);
    if (session?.worker === worker) lookout.lookSoon(session.project);
  }

  extendCard(host, {
    additionsTo: (change, session) => cardAdditions(host, change, session),
    onSave(change) {
      if (versions.get(change.id) === versionOf(change)) return;
      if (change.size.files > 0) versions.set(change.id, versionOf(change));
      else versions.delete(change.id);
      inBackground(log, "noting a change", lookAtProjectOf(change.sessions[0]?.key));
    },
  });

  return {
    contracts: [
      COLLISIONS.servedBy({
        async update(request) {
          const session = await records.get(request.key);
          // Even one that is refused may have fetched a newer base.
          await updateBase(host, session, request).finally(() => lookout.lookSoon(session.project));
        },
      }),
    ],

    async start() {
      bus.subscribe("lifecycle", ({ type, sessionKey }) => {
        if (type === "archived") inBackground(log, "noting a closed task", lookAtProjectOf(sessionKey));
      });
      await finishUpdates(host);
      await lookout.start();
    },

    stop: () => lookout.stop(),

    // Its start has fetched the base, and a turn opens a task that was archived.
    afterLastPost: async ({ project }) => lookout.lookSoon(project),

    async closeSession({ worktree }) {
      if (worktree) versions.delete(changeIdOf(worktree));
    },
  };
};
