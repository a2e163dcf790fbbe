import { inBackground } from "../../base/log.ts";
import type { Reconcile } from "../../base/reconciler.ts";
import type { Ending } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import type { TaskHost } from "../context.ts";
import { pollPause } from "../forges/pace.ts";
import { pullRequestsApi, resetFixAttempts } from "./buttons.ts";
import { PULL_REQUESTS } from "./contract.ts";
import { forget } from "./ending.ts";
import { findPull, updatePull } from "./records.ts";
import { dropIntentsIfRestored } from "./restored.ts";

export interface PullRequests {
  contract: Served;
  start(): Promise<void>;
  reconcile: Reconcile;
  beforeTurn(turn: Turn): Promise<void>;
  afterTurn(turn: Turn, ending: Ending): Promise<void>;
  deleteSession(session: Session): Promise<void>;
}

/** Polls each open pull request, and wakes its session for what needs fixing. */
export function pullRequests(host: TaskHost): PullRequests {
  const { settings, store, clock, log, worker } = host;
  host.reloader.on("reloaded", () => inBackground(log, "reading the pull requests", pollAllSoon()));

  async function pollAllSoon(): Promise<void> {
    for (const pull of await store.pullRequests.list()) {
      if (pull.worker !== worker) continue;
      await dropIntentsIfRestored(host, pull);
      host.reconcilers.pullRequest.soon(pull.id);
    }
  }

  return {
    contract: PULL_REQUESTS.servedBy(pullRequestsApi(host)),
    start: pollAllSoon,

    async reconcile(id) {
      const pull = await store.pullRequests.find(id);
      if (pull?.worker !== worker) return undefined;
      const { poll } = await import("./poll.ts");
      await host.locks.forges.run(pull.project, async () => host.stopping.aborted || poll(host, id));
      const latest = await store.pullRequests.find(id);
      return latest && pollPause(settings, latest.project, clock.now() - latest.activeAt);
    },

    async beforeTurn({ session, mails }) {
      const pull = await findPull(host, session);
      // Not at the turn's end: a close may just have stopped automatic wake-ups.
      if (pull && mails.some(({ author }) => author)) await updatePull(host, pull.id, resetFixAttempts);
    },

    async afterTurn({ id: turnId, session, mails }, { status }) {
      const pull = await findPull(host, session);
      if (!pull) return;
      const isFix =
        status === "success" && mails.every(({ purpose }) => purpose === "forge-news" || purpose === "fix-check");
      await updatePull(host, pull.id, ({ fixTurns }) => ({
        activeAt: clock.now(),
        fixTurns: isFix ? [...fixTurns, turnId] : fixTurns,
      }));
    },

    async deleteSession(session) {
      const pull = await findPull(host, session);
      if (pull?.sessionKey === session.key) await forget(host, pull, "its session is deleted");
    },
  };
}
