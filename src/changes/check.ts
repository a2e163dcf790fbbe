import { Refusal, ShuttingDown } from "../base/errors.ts";
import { inBackground } from "../base/log.ts";
import { quote } from "../base/text.ts";
import { type Change, type Check, checkOf } from "../domain/change.ts";
import { failureReport } from "../domain/failure-lines.ts";
import type { Project } from "../domain/project.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";
import { removeCheckOutput } from "../projects/check-output.ts";
import { shownLinesOf } from "../projects/failure.ts";
import { setUpIfStale } from "../projects/installation.ts";
import { runProjectCommand } from "../projects/project-command.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { showCard } from "./card.ts";
import { saveCheckLog } from "./check-log.ts";
import { projectOf } from "./project.ts";
import { recordChange } from "./recording.ts";
import { changeIdOf, findChange, saveChange, withChange, worktreeOf } from "./records.ts";
import { sharedBy } from "./shared.ts";

/** A check that formats or generates files leaves them alone the second time. */
const MOST_RUNS = 2;

interface Occasion {
  /** The turn that has just ended. */
  turn?: Turn;
  /** Run it even if this tree has a result. */
  again?: boolean;
}

/** Runs the project's check on the latest snapshot, unless that has a result. Gives the change as it then stands. */
export async function checkChange(
  host: HostContext,
  session: Session,
  outer: AbortSignal,
  occasion: Occasion = {},
): Promise<Change | undefined> {
  const project = await projectOf(host, session);
  if (project?.check) {
    const { checks, checkLocks } = sharedBy(host);
    const entry = { session, abort: new AbortController() };
    const signal = AbortSignal.any([outer, entry.abort.signal]);
    const setting = { ...occasion, session, project, line: project.check, signal };
    checks.add(entry);
    try {
      await unlessAbortedWhileWaiting(signal, (begin) =>
        checkLocks.run(changeIdOf(worktreeOf(session)), async () => {
          if (begin()) await checkUntilSettled(host, setting);
        }),
      );
    } finally {
      checks.delete(entry);
    }
    if (signal.reason instanceof ShuttingDown) throw signal.reason;
    await tellOfResult(host, session, occasion.turn);
  }
  return findChange(host, session);
}

async function tellOfResult(host: HostContext, session: Session, turn: Turn | undefined): Promise<void> {
  const finished = await withChange(host, worktreeOf(session), async (known) => {
    const check = known?.size.files ? checkOf(known) : undefined;
    if (!known || (check?.state !== "passed" && check?.state !== "failed")) return undefined;
    const { tree, state } = check;
    const change = known.firstCheck ? known : await saveChange(host, { ...known, firstCheck: { tree, state } });
    return { change, session, turn, isFirstTry: change.firstCheck?.tree === tree && change.firstCheck.state === state };
  });
  if (finished) for (const extension of sharedBy(host).extensions) await extension.afterCheck?.(finished);
}

/** For a check that no turn waits for. */
export function checkInBackground(host: HostContext, session: Session, again = false): void {
  const checking = checkChange(host, session, sharedBy(host).shutdown.signal, { again }).then(() =>
    showCard(host, session),
  );
  inBackground(host.log, "running a check", checking);
}

/** Ends the checks of the sessions that fit. Gives their keys. */
export function stopChecks(host: HostContext, fits: (session: Session) => boolean): string[] {
  const stopped = [...sharedBy(host).checks].filter(({ session }) => fits(session));
  for (const { abort } of stopped) abort.abort();
  return stopped.map(({ session }) => session.key);
}

/** A stop does not wait for another session's check, but does wait for its own to wind up. */
function unlessAbortedWhileWaiting(signal: AbortSignal, task: (begin: () => boolean) => Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) return resolve();
    const leave = (): void => resolve();
    signal.addEventListener("abort", leave, { once: true });
    task(() => {
      signal.removeEventListener("abort", leave);
      return !signal.aborted;
    }).then(resolve, reject);
  });
}

interface Setting extends Occasion {
  session: Session;
  project: Project;
  line: string;
  signal: AbortSignal;
}

async function checkUntilSettled(host: HostContext, setting: Setting): Promise<void> {
  const { session, turn, again } = setting;
  const change = await findChange(host, session);
  if (!change?.size.files) return;
  const known = checkOf(change);
  // One that is stored as running was cut short by a restart.
  if (known && known.state !== "running" && !again) return;

  let { tree } = change;
  for (let runs = 0; runs < MOST_RUNS; runs++) {
    await saveCheck(host, session, { tree, state: "running" });
    await showCard(host, session);
    const check = await runCheck(host, setting, tree);
    await saveCheck(host, session, check);
    if (check.state === "stopped") return;
    const after = await recordChange(host, session, turn);
    if (!after?.size.files || after.tree === tree) return;
    tree = after.tree;
  }
  await saveCheck(host, session, { tree, state: "outdated" });
}

async function runCheck(
  host: HostContext,
  { session, project, line, signal, turn }: Setting,
  tree: string,
): Promise<Check> {
  let check: Check = { tree, state: "stopped" };
  try {
    const checkout = { session, project, worktree: worktreeOf(session), signal, notify: turn?.notify.bind(turn) };
    const setup = await setUpIfStale(host, checkout, { retriesFailure: true });
    const { passed, output, elapsedMs, summary } =
      setup && !setup.passed
        ? { ...setup, summary: `the set-up ${quote(project.setup ?? "", 100)} failed first: ${setup.summary}` }
        : await runProjectCommand(host, { ...checkout, line });
    await removeCheckOutput(host.settings, project, checkout.worktree);
    if (passed) check = { tree, state: "passed", elapsedMs };
    else {
      const log = {
        output: failureReport(output),
        lines: shownLinesOf(output),
        logPath: await saveCheckLog(host, session, tree, output),
      };
      check = { tree, state: "failed", elapsedMs, summary, ...log };
    }
  } catch (error) {
    if (error instanceof ShuttingDown) throw error;
    if (error instanceof Refusal) check.summary = error.message;
    else if (!signal.aborted) host.log.error({ err: error, session: session.key }, "A check could not run.");
  }
  if (signal.reason instanceof ShuttingDown) throw signal.reason;
  return signal.aborted ? { tree, state: "stopped" } : check;
}

function saveCheck(host: HostContext, session: Session, check: Check): Promise<void> {
  return withChange(host, worktreeOf(session), async (change) => {
    if (change) await saveChange(host, { ...change, check });
  });
}
