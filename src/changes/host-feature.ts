import { Deadlines } from "../base/deadlines.ts";
import { Refusal, ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import type { Session } from "../domain/session.ts";
import type { CreateHostFeature } from "../host/lifecycle/feature.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { exists } from "../workspace/files/files.ts";
import { Git } from "../workspace/git/git.ts";
import { diffTrees } from "../workspace/git/worktree-diff.ts";
import { shownDiffOf } from "../worktrees/contract.ts";
import { othersUsing } from "../worktrees/sharing.ts";
import { showCard } from "./card.ts";
import { checkChange, checkInBackground, stopChecks } from "./check.ts";
import { CHANGES } from "./contract.ts";
import { discard, expireDiscarded, forgetIfRemoved, removeDiscarded } from "./discard.ts";
import { isFixTurn, passOnFailure } from "./fixes.ts";
import { forgetSession } from "./forget.ts";
import { recordChange } from "./recording.ts";
import { changeIdOf, findChange, sessionsAtWork, withChange, worktreeOf } from "./records.ts";
import { refuseIfInUse, sharedBy } from "./shared.ts";
import { finishStep, takeStep } from "./undo.ts";

/** Snapshots a worktree after each turn, checks it, and keeps its card. */
export const changes: CreateHostFeature = (host) => {
  const { settings, store, records, clock, log, worker } = host;
  const expiries = new Deadlines(clock, (id) => inBackground(log, "dropping a discarded change", expire(id)));

  async function expire(id: string): Promise<void> {
    const known = await store.changes.find(id);
    if (known) await withChange(host, known.worktree, async (change) => change && expireDiscarded(host, change));
  }

  /** Takes up what the last process left undone. */
  async function recover(id: string): Promise<void> {
    const change = await store.changes.find(id);
    if (!change) return store.changes.removeDue(id);
    const session = await records.get(change.sessions[0]?.key ?? "");
    if (change.discarded) expiries.set(id, change.discarded.keptUntil);
    if (change.discarded?.state === "removing") {
      await withChange(host, change.worktree, () => removeDiscarded(host, change));
      return showCard(host, session);
    }
    if (change.moving) await finishStep(host, change);
    // A turn that was cut short runs its check itself.
    if ((await sessionsAtWork(host, change.worktree)).length === 0) checkInBackground(host, session);
  }

  /** A sub-agent with no thread, in its requester's worktree, leaves the check to the turn that gets its report. */
  async function worksForRequester({ session, place }: Turn): Promise<boolean> {
    const [requester] = place ? [] : await records.findAll(session.lineage.slice(0, 1));
    return requester?.worktree?.path === session.worktree?.path;
  }

  const hasWorktree = async ({ worktree }: Session): Promise<boolean> =>
    Boolean(worktree && (await exists(worktree.path)));

  return {
    contracts: [
      CHANGES.servedBy({
        async diff({ key }) {
          const change = await findChange(host, await records.get(key));
          if (!change) throw new Refusal("This button has lapsed: its worktree is gone.");
          const { worktree, from, tree } = change;
          const git = await Git.open(settings, worktree.repository);
          return shownDiffOf(settings, worktree, await diffTrees(settings, git, from, tree));
        },

        step: async ({ key, moving, shownTree }) => takeStep(host, await records.get(key), moving, shownTree),

        async check({ key }) {
          const session = await records.get(key);
          if (!(await hasWorktree(session))) throw new Refusal("This button has lapsed: its worktree is gone.");
          if ((await sessionsAtWork(host, worktreeOf(session))).length > 0)
            throw new Refusal("A turn is running in this worktree. Its changes are checked when it ends.");
          const change = await recordChange(host, session);
          if (change?.check?.state !== "running") checkInBackground(host, session, true);
        },

        async planDiscard({ key }) {
          const session = await records.get(key);
          const change = await findChange(host, session);
          if (change) await refuseIfInUse(host, change);
          return [key, ...(await othersUsing(host, session, worktreeOf(session)))];
        },

        async discard({ key, by, headline }) {
          const session = await records.get(key);
          const discarded = await discard(host, session, by, headline);
          if (discarded) expiries.set(changeIdOf(worktreeOf(session)), discarded.keptUntil);
          return discarded;
        },
      }),
    ],

    async start() {
      for (const { id, worker: home, dueAt } of await store.changes.listDue()) {
        if (home !== worker) continue;
        if (dueAt > 0) expiries.set(id, dueAt);
        else {
          await recover(id).catch((err: unknown) => {
            if (err instanceof ShuttingDown) throw err;
            log.warn({ err, change: id }, "An undo or a discard could not be finished.");
          });
        }
      }
      expiries.start();
    },

    async stop() {
      expiries.stop();
      sharedBy(host).shutdown.abort(new ShuttingDown());
    },

    stopWork: (fits) => stopChecks(host, fits),

    // What people have edited since the last turn must not count as this turn's.
    async beforeTurn({ session, entries }) {
      if (!session.worktree || entries.some(({ kind }) => kind === "resumed")) return;
      // The lock also makes the turn wait while files are being moved.
      const change = await withChange(host, session.worktree, async (known) => known);
      if (!change && session.lastTurnAt === undefined) return;
      const atWork = await sessionsAtWork(host, session.worktree);
      if (atWork.every(({ key }) => key === session.key)) await recordChange(host, session);
    },

    async afterTurn(turn, ending) {
      const { session, signal } = turn;
      if (!(await hasWorktree(session)) || !(await recordChange(host, session, turn))) return;
      if (await worksForRequester(turn)) return;
      // A fix may lie in ignored files, such as a package that was missing.
      await checkChange(host, session, signal, { turn, again: isFixTurn(turn) });
      if (ending.status === "success" && !signal.aborted) await passOnFailure(host, turn);
    },

    afterLastPost: (session) => showCard(host, session),

    async beforeDelete(session) {
      const change = await findChange(host, session);
      if (change) await refuseIfInUse(host, change);
    },

    deleteSession: async (session) => session.worktree && forgetSession(host, session),

    closeSession: async (session) => session.worktree && forgetIfRemoved(host, session),
  };
};
