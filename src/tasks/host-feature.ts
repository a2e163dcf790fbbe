import { HOUR } from "../base/clock.ts";
import { ShuttingDown } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { inBackground } from "../base/log.ts";
import { Reconciler } from "../base/reconciler.ts";
import { UnderWay } from "../base/under-way.ts";
import { repeat } from "../base/waiting.ts";
import type { Task } from "../domain/task.ts";
import type { CreateHostFeature, HostContext } from "../host/lifecycle/feature.ts";
import { reserveBranch } from "../workspace/git/worktrees.ts";
import { afterSave } from "./after-save.ts";
import { tasksApi } from "./api.ts";
import { Background } from "./background.ts";
import { Chains } from "./chains/chains.ts";
import { forgetSession, noteIfRemoved } from "./changes/discard.ts";
import { stopChecks } from "./checks/check.ts";
import { ConflictWatcher } from "./collisions/conflict-watcher.ts";
import type { TaskHost } from "./context.ts";
import { TASKS, type TasksApi } from "./contract.ts";
import { ensureTask } from "./creation.ts";
import { cancelEvidence, reconcileEvidence } from "./evidence.ts";
import { withNamedIssues, withRevisedIssues } from "./forges/named-issues.ts";
import { noteEarlyStop } from "./late-start.ts";
import { noteTask, noteTurn } from "./league/results.ts";
import { admit } from "./observe.ts";
import { resumeOperation, stopOperations } from "./operations.ts";
import { plans as createPlans } from "./plans/host-feature.ts";
import { proposePlan } from "./plans/propose.ts";
import { previewEvidence } from "./previews/evidence.ts";
import { projects as createProjects } from "./projects/host-feature.ts";
import { removeLeftCheckouts } from "./projects/left-checkouts.ts";
import { proofEvidence } from "./proofs/evidence.ts";
import { proofCheckoutOf } from "./proofs/experiments.ts";
import { pullRequests as createPullRequests } from "./pull-requests/host-feature.ts";
import { Races } from "./races/races.ts";
import { reconcileOpenTasks, reconcileTask } from "./reconcile.ts";
import { findTask, idOfTaskIn, TaskRecords, worktreeOf } from "./records.ts";
import { REVERTS } from "./reverts/contract.ts";
import { planRevert } from "./reverts/plan.ts";
import { shipRevertIfDue } from "./reverts/ship.ts";
import { beginRevert, withRevert } from "./reverts/spawn.ts";
import { reviews as createReviews } from "./reviews/host-feature.ts";
import { checkAheadEvidence, checkoutNameOf } from "./shipping/check-ahead.ts";
import { admitTurn, afterAnswer, afterParking, afterTurn, beforeTurn } from "./turns.ts";
import { giveBackIdleSpace } from "./warm/give-back.ts";
import { Spares } from "./warm/spares.ts";
import { worktrees as createWorktrees } from "./worktrees/host-feature.ts";

/** In the order in which their jobs run: what a card shows goes first. */
const EVIDENCE = [proofEvidence, previewEvidence, checkAheadEvidence];

/** A task's life, from its spawn to its deletion. Where the order of two parts matters, it is written here. */
export const tasks: CreateHostFeature = (context) => {
  const shutdown = new AbortController();
  const host = createTaskHost(context, shutdown.signal, {
    task: new Reconciler(context, "bringing a task up to date", (id) =>
      reconcileTask(host, id, reviews.startIfDue, (task) => shipRevertIfDue(host, api, task)),
    ),
    project: new Reconciler(context, "comparing a project's tasks", (id) => conflicts.reconcile(id)),
    pullRequest: new Reconciler(context, "following a pull request", (id) => pullRequests.reconcile(id)),
    race: new Reconciler(context, "bringing a race up to date", (id) => races.reconcile(id)),
    chain: new Reconciler(context, "following an earlier task", (id) => chains.reconcile(id)),
    merge: new Reconciler(context, "following a merged commit", async (id) =>
      (await import("./merges/watch.ts")).watchMerge(host, id),
    ),
    evidence: new Reconciler(context, "planning background work", (id) => reconcileEvidence(host, EVIDENCE, id)),
  });
  const { store, bus, inbox, worker, reconcilers, log } = host;
  const api: TasksApi = tasksApi(host);
  const worktrees = createWorktrees(host);
  const spares = new Spares(host, worktrees.betweenSpawns);
  const projects = createProjects(host, spares);
  const conflicts: ConflictWatcher = new ConflictWatcher(host);
  const pullRequests: ReturnType<typeof createPullRequests> = createPullRequests(host);
  const reviews: ReturnType<typeof createReviews> = createReviews(host);
  const races: Races = new Races(host);
  const chains: Chains = new Chains(host);
  const plans = createPlans(host);

  /** The task of each session that has worked in this process. A plain chat's events then cost no look-up. */
  const taskOfSession = new Map<string, string>();
  const reconcileTaskOf = (sessionKey: string): void => reconcilers.task.soon(taskOfSession.get(sessionKey));
  inbox.on("finished", reconcileTaskOf);
  host.workload.on("waits", reconcileTaskOf);

  host.tasks.on("saved", (task, before) => afterSave(host, { chains, spares }, task, before));
  host.reloader.on("reloaded", () => inBackground(log, "bringing cards up to date", reconcileOpenTasks(host)));

  return {
    contracts: [
      TASKS.servedBy(api),
      REVERTS.servedBy({ plan: ({ mergeId }) => planRevert(host, mergeId) }),
      worktrees.contract,
      projects.contract,
      pullRequests.contract,
      reviews.contract,
      races.contract,
      plans.contract,
    ],

    async start() {
      bus.subscribe("lifecycle", ({ type, sessionKey }) => {
        if (type === "charged") return;
        reconcileTaskOf(sessionKey);
        // It may have moved into private.
        chains.noteChange({ id: taskOfSession.get(sessionKey) ?? "" });
      });
      const unfinished = (await store.tasks.listUnfinished()).filter((task) => task.worker === worker);
      const orderOf = ({ operation }: Task): number => (operation?.kind === "ship" ? operation.order : 0);
      for (const task of unfinished.sort((a, b) => orderOf(a) - orderOf(b))) {
        for (const { key } of task.sessions) taskOfSession.set(key, task.id);
        await resumeOperation(host, task);
        reconcilers.task.soon(task.id);
        chains.noteChange(task);
      }
      for (const part of [worktrees, spares, projects, conflicts, pullRequests, reviews, races]) await part.start();
      for (const watch of await store.mergeWatches.list())
        if (watch.worker === worker) reconcilers.merge.soon(watch.id);
      await removeLeftCheckouts(host, [checkoutNameOf, proofCheckoutOf]);
      for (const reconciler of Object.values(reconcilers)) reconciler.start();
      repeat(host.clock, HOUR, host.draining, () =>
        inBackground(log, "freeing idle tasks' space", giveBackIdleSpace(host)),
      );
    },

    async stop() {
      shutdown.abort(new ShuttingDown());
      projects.stop();
      const parts = [...Object.values(reconcilers), spares, host.background];
      await Promise.all([...parts.map((part) => part.stop()), host.underWay.unwind()]);
    },

    aroundSpawn: (request, spawn) => worktrees.aroundSpawn(request, spawn),

    async planSpawn(draft, request) {
      const inChain = await chains.planSpawn(draft, request);
      const inWorktree = await worktrees.planSpawn(await projects.planSpawn(inChain, request), request);
      const planned = await reviews.planSpawn(await races.planSpawn(await withNamedIssues(host, inWorktree, request)));
      return plans.planSpawn(withRevert(planned, request), request);
    },

    async afterSpawn(plan) {
      const { session, ownsWorktree, isQueued } = plan;
      await reviews.afterSpawn(session);
      if (!ownsWorktree) return;
      if (isQueued) await reserveBranch(host.settings, worktreeOf(session));
      const task = await ensureTask(host, session);
      taskOfSession.set(session.key, task.id);
      await noteTask(host, task);
      await races.afterSpawn(task);
      await chains.afterSpawn(task, plan);
      await beginRevert(host, plan, task);
      if (session.fixesBase) reconcilers.project.soon(session.project);
    },

    planRevision: (revised) => withRevisedIssues(host, revised),

    async afterRevision(session) {
      const task = await findTask(host, session);
      if (task) await host.tasks.report(task.id, { type: "issues-named", issues: session.issues });
    },

    async openSession(session) {
      await spares.handOver(session);
      await worktrees.open(session);
      await reviews.openSession(session);
    },

    async waitsOf(session) {
      if (!session.worktree) return [];
      const { id, waiting = [] } = await ensureTask(host, session);
      taskOfSession.set(session.key, id);
      return waiting;
    },

    admitTurn: async (session) => !session.worktree || admitTurn(host, session),

    async beforeTurn(turn) {
      await plans.beforeTurn(turn);
      if (!turn.session.worktree) return;
      await pullRequests.beforeTurn(turn);
      await beforeTurn(host, turn);
      await spares.noteUse(turn.session);
    },

    beforeTurnEnds: (turn) => proposePlan(host, turn),

    async afterTurn(turn, ending) {
      await plans.afterTurn(turn);
      if (!turn.session.worktree) return;
      await noteTurn(host, turn);
      await pullRequests.afterTurn(turn, ending);
      await reviews.noteRequest(turn);
      // Review only files that have been checked.
      const task = await afterTurn(host, turn, ending);
      if (ending.status === "success" && !ending.asks && !turn.signal.aborted) await reviews.startIfDue(task);
    },

    async afterParking(turn) {
      if (!turn.session.worktree) return;
      await noteTurn(host, turn);
      await afterParking(host, turn);
    },

    async afterAnswer(asked, answer) {
      await plans.afterAnswer(asked, answer);
      await afterAnswer(host, asked, answer);
    },

    async afterRun(run) {
      await noteEarlyStop(host, run);
      await reviews.afterRun(run);
    },

    stopWork: (fits) => [...stopOperations(host, fits), ...stopChecks(host, fits), ...reviews.stop(fits)],

    async closeSession(session) {
      await reviews.closeSession(session);
      if (!session.worktree) return;
      const task = await findTask(host, session);
      if (task) await cancelEvidence(host, EVIDENCE, task.id);
      if (!task?.operation) await worktrees.close(session);
      if (task) await noteIfRemoved(host, session, task.id);
      reconcileTaskOf(session.key);
      taskOfSession.delete(session.key);
    },

    async beforeDelete(session) {
      const task = await findTask(host, session);
      // Before the worktree's own refusal, which would ask for a ship.
      if (task) await admit(host, task.id, "task.discard");
      await worktrees.requireMerged(session);
    },

    async deleteSession(session) {
      if (!session.worktree) return;
      for (const part of [pullRequests, reviews, races]) await part.deleteSession(session);
      await cancelEvidence(host, EVIDENCE, idOfTaskIn(session));
      await forgetSession(host, session);
      chains.noteChange({ id: idOfTaskIn(session) });
    },
  };
};

function createTaskHost(context: HostContext, stopping: AbortSignal, reconcilers: TaskHost["reconcilers"]): TaskHost {
  const locks = {
    files: new KeyedMutex(),
    pullRequests: new KeyedMutex(),
    ships: new KeyedMutex(),
    forges: new KeyedMutex(),
    merges: new KeyedMutex(),
  };
  const running = { checks: new Map(), baseChecks: new Map(), operations: new Map(), forges: new Map() };
  const background = new Background(context, stopping);
  const [tasks, underWay] = [new TaskRecords(context), new UnderWay(context.clock)];
  return { ...context, ...running, tasks, background, underWay, reconcilers, locks, stopping };
}
