import { Refusal, ShuttingDown, throwIfShuttingDown } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { standsOnTask } from "../../domain/chain.ts";
import { type Check, checkOf, type RedBase } from "../../domain/change.ts";
import { failureReport } from "../../domain/failure-lines.ts";
import { failureSignature } from "../../domain/failure-signature.ts";
import { baseNameOf, type Session } from "../../domain/session.ts";
import type { Task } from "../../domain/task.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { recordSnapshot } from "../changes/snapshots.ts";
import type { TaskHost } from "../context.ts";
import { runCheckCleanly } from "../projects/check-output.ts";
import { shownLinesOf } from "../projects/failure.ts";
import { setUpIfStale } from "../projects/installation.ts";
import type { CommandResult, ProjectCheckout } from "../projects/project-command.ts";
import { findProject } from "../projects/registry.ts";
import { idOfTaskIn, worktreeOf } from "../records.ts";
import type { BaseCheck } from "./base-check.ts";
import { isFixingBase } from "./base-fix.ts";
import { compareWithBase } from "./blame.ts";
import { saveCheckLog } from "./check-log.ts";

/** A check that formats or generates files leaves them alone the second time. */
const MOST_RUNS = 2;

interface Occasion {
  turn?: Turn;
  /** Gets the task as it will stand. A restart before the result is stored repeats the check, and so this too. */
  beforeResult?: (task: Task) => Promise<void>;
}

/** Runs the check if the task's record says `running`, whoever asked for it and whenever. */
export async function runCheckIfDue(
  host: TaskHost,
  session: Session,
  outer: AbortSignal,
  occasion: Occasion,
): Promise<void> {
  const { checks } = host;
  const id = idOfTaskIn(session);
  // A stop does not wait for another session's check.
  for (let other = checks.get(id); other && !outer.aborted; other = checks.get(id))
    await Promise.allSettled([unlessAborted(other.ended, outer)]);
  if (!checks.has(id)) {
    const stopper = new AbortController();
    const checking = checkUntilSettled(host, session, AbortSignal.any([outer, stopper.signal]), occasion);
    const forgotten = checking.finally(() => checks.delete(id));
    checks.set(id, { session, stopper, ended: Promise.allSettled([forgotten]).then(() => undefined) });
    await host.underWay.add(forgotten);
  }
  throwIfShuttingDown(outer);
}

/** Ends the checks of the sessions that fit. Returns their keys. */
export function stopChecks({ checks }: TaskHost, fits: (session: Session) => boolean): string[] {
  const stopped = [...checks.values()].filter(({ session }) => fits(session));
  for (const { stopper } of stopped) stopper.abort();
  return stopped.map(({ session }) => session.key);
}

/** Before an agent edits. The check's last snapshot would take those edits for nobody's. */
export async function awaitCheck({ checks }: TaskHost, id: string, signal: AbortSignal): Promise<void> {
  const running = checks.get(id);
  if (running) await unlessAborted(running.ended, signal);
}

/** Before the files move. */
export async function endCheck({ checks }: TaskHost, id: string): Promise<void> {
  const running = checks.get(id);
  running?.stopper.abort();
  await running?.ended;
}

async function checkUntilSettled(
  host: TaskHost,
  session: Session,
  signal: AbortSignal,
  { turn, beforeResult }: Occasion,
): Promise<void> {
  const id = idOfTaskIn(session);
  const report = (check: Check): Promise<Task> => host.tasks.report(id, { type: "check", check });
  const task = await host.tasks.get(id);
  if (task.check?.state !== "running") return;
  if (!checkOf(task)) return void (await report({ tree: task.check.tree, state: "outdated" }));

  let { tree } = task;
  for (let runs = 1; ; runs++) {
    const check = await host.background.inForeground(() => runCheck(host, session, tree, signal, turn));
    // The result is stored last, so that nobody is pinged for files that the check has just changed.
    const after = check.state === "stopped" ? undefined : await recordSnapshot(host, session, turn);
    if (!after?.size.files || after.tree === tree) {
      if (after) await beforeResult?.({ ...after, check });
      return void (await report(check));
    }
    tree = after.tree;
    await report({ tree, state: runs < MOST_RUNS ? "running" : "outdated" });
    if (runs >= MOST_RUNS) return;
  }
}

async function runCheck(
  host: TaskHost,
  session: Session,
  tree: string,
  signal: AbortSignal,
  turn?: Turn,
): Promise<Check> {
  let check: Check = { tree, state: "stopped" };
  try {
    const project = await findProject(host, session.project);
    if (!project?.check) throw new Refusal("Its project no longer has a `check`.");
    const notify = turn?.notify.bind(turn);
    const checkout = {
      session,
      project: { ...project, check: project.check },
      worktree: worktreeOf(session),
      signal,
      notify,
    };
    check = { ...(await judge(host, checkout, tree)), command: host.settings.secrets.hide(project.check) };
  } catch (error) {
    if (error instanceof ShuttingDown) throw error;
    if (error instanceof Refusal) check.summary = error.message;
    else if (!signal.aborted) host.log.error({ err: error, session: session.key }, "A check could not run.");
  }
  throwIfShuttingDown(signal);
  return signal.aborted ? { tree, state: "stopped" } : check;
}

type Checkout = ProjectCheckout & Pick<BaseCheck, "project">;

/** A failure gets a second try, and is then compared with the base. One that a limit ended gets neither. */
async function judge(host: TaskHost, checkout: Checkout, tree: string): Promise<Check> {
  const { session, project } = checkout;
  const failed = async ({ output, elapsedMs, summary }: CommandResult): Promise<Check> => ({
    ...{ tree, state: "failed", elapsedMs, summary, output: failureReport(output), lines: shownLinesOf(output) },
    logPath: await saveCheckLog(host, session, tree, output),
  });
  const { from } = await host.tasks.get(idOfTaskIn(session));
  const setup = await setUpIfStale(host, checkout, { from, retriesFailure: true });
  if (setup && !setup.passed)
    return failed({
      ...setup,
      summary: `the set-up ${quote(project.setup ?? "", 100)} failed first: ${setup.summary}`,
    });

  const run = (): Promise<CommandResult> => runCheckCleanly(host, { ...checkout, line: project.check });
  const first = await run();
  if (first.passed) return { tree, state: "passed", elapsedMs: first.elapsedMs };
  const last = first.isCutShort ? first : await run();
  if (last.passed) return { tree, state: "passed", elapsedMs: last.elapsedMs, isSecondTry: true };
  const redBase = last.isCutShort ? undefined : await redBaseOf(host, checkout, last.output);
  return { ...(await failed(last)), redBase };
}

async function redBaseOf(host: TaskHost, checkout: Checkout, log: string): Promise<RedBase | undefined> {
  const { session, project, worktree, signal } = checkout;
  const task = await host.tasks.get(idOfTaskIn(session));
  // What it stands on passed the check, and is no commit of the base.
  if (standsOnTask(task)) return undefined;
  // The base's failures are that task's own work.
  if (isFixingBase((await host.sessions.find(task.sessionKey)) ?? session, task)) return undefined;
  const base = { repository: worktree.repository, commit: task.from, branch: baseNameOf(worktree) };
  return compareWithBase(host, { session, project, signal, ...base }, failureSignature(log, worktree.path));
}
