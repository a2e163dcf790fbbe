import { MINUTE } from "../base/clock.ts";
import { type Answer, type AskedQuestion, isStanding } from "../domain/question.ts";
import type { Ending } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import type { Task } from "../domain/task.ts";
import { checkWanted } from "../domain/task-transition.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { NoRoom } from "../workspace/limits/room-for-files.ts";
import { briefingOf } from "./briefing.ts";
import { finishMove } from "./changes/move.ts";
import { recordSnapshot } from "./changes/snapshots.ts";
import { awaitCheck, runCheckIfDue } from "./checks/check.ts";
import { isFixTurn, passOnFailure } from "./checks/fixes.ts";
import { setUp } from "./checks/set-up.ts";
import type { TaskHost } from "./context.ts";
import { ensureTask } from "./creation.ts";
import { startFromLatestBase } from "./late-start.ts";
import { busySessionsOf, observe } from "./observe.ts";
import { catchUp } from "./pull-requests/catch-up.ts";
import { findTask, idOfTaskIn } from "./records.ts";
import { describedIn, requestedIn } from "./shipping/description.ts";
import { worksForRequester } from "./worktrees/sharing.ts";

/** Returns false while the task waits or has an operation. The turn then holds no slot and no process. */
export async function admitTurn(host: TaskHost, session: Session): Promise<boolean> {
  const { id } = await ensureTask(host, session);
  const place = await host.sessions.threadOf(session.key);
  const { operation, waiting } = await host.tasks.decide(id, async (task) =>
    task.operation || task.waiting
      ? []
      : [{ type: "joined", session: { key: session.key, place } }, await observe(host, task)],
  );
  return !operation && !waiting;
}

/** The files first, since set-up installs from them. */
export async function beforeTurn(host: TaskHost, turn: Turn): Promise<void> {
  const { session, entries, place } = turn;
  const task = await host.tasks.report(idOfTaskIn(session), { type: "joined", session: { key: session.key, place } });
  await finishMove(host, session);
  const others = (await busySessionsOf(host, task)).filter(({ key }) => key !== session.key);
  const isAlone = others.every(({ key }) => host.workload.activityOf(key).mail === 0);
  // After a restart, the agent may be halfway through its edits.
  const hasBegun = entries.some(({ kind }) => kind !== "prompt" && kind !== "resumed");
  if (isAlone) await awaitCheck(host, task.id, turn.signal);
  if (isAlone && !hasBegun) {
    // What people have edited since the last turn must not count as this turn's.
    if (!task.preparing) await snapshotEdits(host, session);
    await startFromLatestBase(host, turn);
    await catchUp(host, turn);
  }
  await setUp(host, turn);
  if (task.project) turn.briefing = () => briefingOf(host, turn);
}

/** With no room for it the turn still runs, since only the agent can delete what is in the way. */
async function snapshotEdits(host: TaskHost, session: Session): Promise<void> {
  try {
    await recordSnapshot(host, session);
  } catch (error) {
    if (!(error instanceof NoRoom)) throw error;
    host.log.warn({ session: session.key }, error.message);
  }
}

/** Snapshots the turn's work and checks it. A failure goes back to the agent before anybody is pinged. */
export async function afterTurn(host: TaskHost, turn: Turn, ending: Ending): Promise<Task> {
  const { session, signal } = turn;
  const { tasks } = host;
  const id = idOfTaskIn(session);
  const isOwnWork = !(await worksForRequester(host, turn));
  const hasRun = !(await tasks.get(id)).preparing;
  const task = await (hasRun ? recordSnapshot(host, session, turn) : tasks.get(id)).finally(() =>
    tasks.decide(id, (last) => [
      { type: "turn-ended", ending, toPing: whoWaitsFor(host, last, turn, ending) },
      isOwnWork ? requestedIn(turn, last) : undefined,
    ]),
  );
  if (!hasRun || signal.aborted || ending.asks || !isOwnWork) return task;
  // A fix may lie in ignored files, such as a package that was missing.
  await tasks.decide(id, (last) => [describedIn(host.settings, turn, task), checkWanted(last, isFixTurn(turn))]);
  await runCheckIfDue(host, session, signal, { turn });
  if (ending.status === "success" && !signal.aborted) await passOnFailure(host, turn);
  return tasks.get(id);
}

/** The files are half done, so nothing checks them. Unless the turn goes on, it counts as stopped. */
export async function afterParking(host: TaskHost, turn: Turn): Promise<void> {
  const stopped: Ending = { status: "error", stopped: true };
  const isOwnWork = !(await worksForRequester(host, turn));
  const { preparing } = await host.tasks.decide(idOfTaskIn(turn.session), (last) => [
    { type: "turn-parked", turnId: turn.id },
    { type: "turn-ended", ending: stopped },
    isOwnWork ? requestedIn(turn, last) : undefined,
  ]);
  if (!preparing) await recordSnapshot(host, turn.session, turn);
}

/** Work whose question is closed between two turns was stopped half done, and must not pass for ready. */
export async function afterAnswer(host: TaskHost, asked: AskedQuestion, { decision }: Answer): Promise<void> {
  if (!isStanding(asked) || decision !== "lapsed") return;
  const session = await host.sessions.find(asked.sessionKey);
  const task = session && !host.workload.activityOf(session.key).turnId && (await findTask(host, session));
  if (task) await host.tasks.report(task.id, { type: "turn-ended", ending: { status: "error", stopped: true } });
}

/** Ping nobody after a quick answer that changed nothing: they are still reading. */
function whoWaitsFor({ runs, clock }: TaskHost, task: Task, turn: Turn, ending: Ending): string | undefined {
  if (!task.project || !turn.place || ending.asks) return undefined;
  if (turn.runId !== undefined) {
    // A restart can repeat a turn's end after its run is over, when whoever waited has been noted already.
    const run = runs.get(turn.runId);
    return run?.notify === "done_only" && run.requester.kind === "person" ? run.requester.person.id : undefined;
  }
  const hasChangedFiles = task.steps[task.applied - 1]?.turn?.id === turn.id;
  const wasLong = clock.now() - (turn.mails[0]?.at ?? 0) > MINUTE;
  const isForBobbin = turn.mails.some(({ purpose, answers, handoverId }) => purpose || answers || handoverId);
  return hasChangedFiles || wasLong || isForBobbin || ending.status !== "success" ? turn.payer : undefined;
}
