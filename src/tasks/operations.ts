import { Refusal, ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import type { ActionName } from "../domain/actions.ts";
import type { Session } from "../domain/session.ts";
import type { Operation, Task } from "../domain/task.ts";
import { checkWanted } from "../domain/task-transition.ts";
import { discard, restore } from "./changes/discard.ts";
import { finishMove } from "./changes/move.ts";
import { takeStep } from "./changes/undo.ts";
import { updateBase } from "./changes/update.ts";
import type { TaskHost } from "./context.ts";
import { handOver } from "./handover/hand-over.ts";
import { admit } from "./observe.ts";
import { idOfTaskIn } from "./records.ts";
import { applyRevert } from "./reverts/apply.ts";
import { SHIP_METHODS } from "./ship-methods.ts";
import { runShip } from "./shipping/run.ts";

/** A push that is under way most likely arrives, so a stop ends it only if the remote stays silent. */
const PUSH_GRACE_MS = 10_000;

/** Stores the operation, which holds back every turn until it ends. `outcome` is its reply. */
export async function beginOperation(
  host: TaskHost,
  action: ActionName,
  sessionKey: string,
  make: (task: Task) => Operation,
): Promise<{ outcome: Promise<string | undefined> }> {
  const session = await host.sessions.get(sessionKey);
  const task = await admit(host, idOfTaskIn(session), action, (found) => {
    if (found.operation) throw new Refusal("Bobbin is still moving this task's files. Try again in a moment.");
    return { type: "operation", operation: make(found) };
  });
  return { outcome: run(host, task, session) };
}

/** Resumes an operation that a restart interrupted. Nobody waits for its reply, so a refusal goes to the thread. */
export async function resumeOperation(host: TaskHost, task: Task): Promise<void> {
  // A spawn that is being finished may have begun it in this process.
  if (host.operations.has(task.id)) return;
  const { operation } = task;
  const session = operation && (await host.sessions.find(operation.sessionKey));
  if (!operation || !session) return void (await host.tasks.report(task.id, operation && { type: "operation-ended" }));
  const outcome = run(host, task, session).catch(async (error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    await host.poster.post(`operation/${operation.id}`, operation.place, {
      kind: "notice",
      text: `⚠️ ${error.message}`,
    });
  });
  inBackground(host.log, "finishing an operation", outcome);
}

/**
 * Calls off the operations of the sessions that fit, where they wait for a remote or a check. Returns those sessions'
 * keys.
 */
export function stopOperations(host: TaskHost, fits: (session: Session) => boolean): string[] {
  return [...host.operations].flatMap(([id, { session, stopper }]) => {
    if (!fits(session)) return [];
    const stop = async (): Promise<void> => {
      const { operation } = await host.tasks.get(id);
      if (operation?.kind !== "ship" || !operation.candidate)
        return stopper.abort(new Refusal("It was stopped. The change is still here."));
      host.clock.after(PUSH_GRACE_MS, () => stopper.abort(new Refusal("It was stopped during the push.")));
    };
    inBackground(host.log, "stopping an operation", stop());
    return session.key;
  });
}

function run(host: TaskHost, task: Task, session: Session): Promise<string | undefined> {
  const { tasks, operations, workload, stopping } = host;
  const stopper = new AbortController();
  const end = async (): Promise<void> => {
    // Whatever it was doing, a stop of Bobbin leaves it to the next start.
    stopping.throwIfAborted();
    operations.delete(task.id);
    await tasks.decide(task.id, (last) => {
      // The files may have moved before a restart.
      const hasMoved = last.tree !== task.tree || last.movedFor === task.operation?.id;
      return [{ type: "operation-ended" }, hasMoved && !workload.isBusy(session.key) ? checkWanted(last) : undefined];
    });
    workload.wake();
  };
  const outcome = carryOut(host, task, session, AbortSignal.any([stopping, stopper.signal])).then(
    (reply) => end().then(() => reply),
    // After any other failure it is given up: later, it would move files that have been worked on since.
    (error: unknown) =>
      error instanceof ShuttingDown ? Promise.reject(error) : end().then(() => Promise.reject(error)),
  );
  operations.set(task.id, { session, stopper, ended: Promise.allSettled([outcome]).then(() => undefined) });
  return host.underWay.add(outcome);
}

/** Each step looks at the record first, so a restart takes this same path. */
async function carryOut(
  host: TaskHost,
  task: Task,
  session: Session,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { operation } = task;
  // A ship takes its place in the queue before anything is awaited.
  if (operation?.kind === "ship")
    return void (await runShip(host, SHIP_METHODS, { task, ship: operation, session, signal }));
  await finishMove(host, session);
  switch (operation?.kind) {
    case "undo":
    case "redo":
      return takeStep(host, session, operation);
    case "update":
      return void (await updateBase(host, session, operation, signal));
    case "handover":
      return void (await handOver(host, session, operation));
    case "discard":
      return void (await discard(host, session, operation));
    case "restore":
      return void (await restore(host, session, operation));
    case "revert":
      return void (await applyRevert(host, session, operation));
    default:
      return undefined;
  }
}
