import { Refusal } from "../base/errors.ts";
import { idFrom, sequence } from "../base/ids.ts";
import { inBackground } from "../base/log.ts";
import type { ActionName } from "../domain/actions.ts";
import { alreadyFailingOn } from "../domain/change.ts";
import type { Session } from "../domain/session.ts";
import type { Operation } from "../domain/task.ts";
import { checkWanted } from "../domain/task-transition.ts";
import { Git } from "../workspace/git/git.ts";
import { diffTrees } from "../workspace/git/worktree-diff.ts";
import { diffPageOf } from "./changes/diff-pages.ts";
import { recordSnapshot } from "./changes/snapshots.ts";
import { planBaseFix } from "./checks/base-fix.ts";
import type { TaskHost } from "./context.ts";
import type { ShipRequest, TasksApi } from "./contract.ts";
import { ensureTask } from "./creation.ts";
import { planHandover } from "./handover/hand-over.ts";
import { offeredAgents, whyNoHandover } from "./handover/offer.ts";
import { admit } from "./observe.ts";
import { beginOperation } from "./operations.ts";
import { learnSecretsOf } from "./projects/secrets.ts";
import { idOfTaskIn, worktreeOf } from "./records.ts";
import { SHIP_METHODS } from "./ship-methods.ts";
import { requireConsent, requirePassed, requireShippable } from "./shipping/admission.ts";
import { authorOf, cleanMessage } from "./shipping/commit-message.ts";
import { requireMethod } from "./shipping/method.ts";
import { shownDiffOf } from "./worktrees/contract.ts";
import { othersUsing } from "./worktrees/sharing.ts";

/** What people do with a task. Each is admitted by the table of actions first. */
export function tasksApi(host: TaskHost): TasksApi {
  const { settings, sessions, tasks } = host;
  let nextOrder: (() => number) | undefined;

  async function perform(action: ActionName, operation: Operation): Promise<string | undefined> {
    return (await beginOperation(host, action, operation.sessionKey, () => operation)).outcome;
  }

  async function queuedShips(): Promise<{ order: number; project: string }[]> {
    const running = await host.store.tasks.findAll([...host.operations.keys()]);
    return running.flatMap(({ operation }) => (operation?.kind === "ship" ? operation : []));
  }

  async function keepMessage(session: Session, typed: string): Promise<string> {
    const message = cleanMessage(settings, typed);
    await admit(host, idOfTaskIn(session), "task.ship", () => ({ type: "message-typed", message }));
    return message;
  }

  async function ship(request: ShipRequest): Promise<{ ahead: number }> {
    const { key: sessionKey, how, cause, place, approver, shownTree, consent, isAutomatic } = request;
    const session = await sessions.get(sessionKey);
    // First, so that a refusal loses nothing that was typed.
    const message = await keepMessage(session, request.message);
    const shippable = await requireShippable(host, session, shownTree);
    await requireMethod(host, SHIP_METHODS, how, shippable);
    const queued = await queuedShips();
    nextOrder ??= sequence(queued);
    const { from, tree, askedBy = approver } = shippable.task;
    const ids = { id: idFrom("ship", cause), order: nextOrder(), project: shippable.project.id, sessionKey };
    const { outcome } = await beginOperation(host, "task.ship", sessionKey, (latest) => {
      if (latest.tree !== tree) throw new Refusal("The files have just changed. Look at the new card.");
      requirePassed(shippable.project, latest);
      requireConsent(latest, consent);
      const people = { approver, askedBy, author: authorOf(settings, askedBy) };
      const acceptsRedBase = alreadyFailingOn(latest) !== undefined;
      return { kind: "ship", ...ids, ...people, how, isAutomatic, acceptsRedBase, place, from, tree, message };
    });
    inBackground(host.log, "shipping a change", outcome);
    return { ahead: queued.filter(({ project }) => project === ids.project).length };
  }

  return {
    ship,
    keepMessage: async ({ key, message }) => void (await keepMessage(await sessions.get(key), message)),
    undo: async (operation) => (await perform(`task.${operation.kind}`, operation)) ?? "That is done.",
    update: async (request) =>
      void (await perform(request.earlierChange ? "task.leave-chain" : "task.update", { ...request, kind: "update" })),
    restore: async (request) => void (await perform("task.restore", { ...request, kind: "restore" })),

    async diff({ key }) {
      const task = await admit(host, idOfTaskIn(await sessions.get(key)), "task.diff");
      const { worktree, from, tree } = task;
      const git = await Git.open(settings, worktree.repository);
      await learnSecretsOf(host, task);
      const [whole, page] = await Promise.all([diffTrees(settings, git, from, tree), diffPageOf(host, task, 0)]);
      return { diff: shownDiffOf(settings, worktree, whole), page };
    },

    async diffPage({ key, file }) {
      const task = await admit(host, idOfTaskIn(await sessions.get(key)), "task.diff");
      await learnSecretsOf(host, task);
      return diffPageOf(host, task, file);
    },

    async check({ key }) {
      const session = await sessions.get(key);
      const { id } = await admit(host, idOfTaskIn(session), "task.check");
      await recordSnapshot(host, session);
      await tasks.decide(id, (task) => [checkWanted(task, true)]);
    },

    async planBaseFix({ key }) {
      const session = await sessions.get(key);
      return planBaseFix(host, session, await admit(host, idOfTaskIn(session), "task.fix-base"));
    },

    async offerHandover({ key }) {
      const session = await sessions.get(key);
      const task = await admit(host, idOfTaskIn(session), "task.hand-over");
      const reason = whyNoHandover(host, task, session);
      if (reason) throw new Refusal(reason);
      return { agents: await offeredAgents(host, session), count: task.handovers?.count ?? 0 };
    },

    async handOver(request) {
      const { outcome } = await beginOperation(
        host,
        "task.hand-over",
        request.sessionKey,
        await planHandover(host, request),
      );
      await outcome;
    },

    async planDiscard({ key }) {
      const session = await sessions.get(key);
      await admit(host, (await ensureTask(host, session)).id, "task.discard");
      return [key, ...(await othersUsing(host, session, worktreeOf(session)))];
    },

    async discard(request) {
      const { id, discardedWork: earlier } = await ensureTask(host, await sessions.get(request.sessionKey));
      await perform("task.discard", { ...request, kind: "discard" });
      const { discardedWork } = await tasks.get(id);
      return discardedWork?.until === earlier?.until ? undefined : discardedWork;
    },
  };
}
