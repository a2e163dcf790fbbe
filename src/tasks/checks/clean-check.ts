import { dirname } from "node:path";
import { failureReport } from "../../domain/failure-lines.ts";
import { failureSignature } from "../../domain/failure-signature.ts";
import { Submodules } from "../../workspace/git/submodules.ts";
import { repositoryOf } from "../../workspace/git/worktree-git.ts";
import type { TaskHost } from "../context.ts";
import { shownLinesOf } from "../projects/failure.ts";
import { type ProjectCheckout, prepareCheckout, runProjectCommand } from "../projects/project-command.ts";
import { withThrowAwayCheckout } from "../projects/throw-away-checkout.ts";
import { type CheckInputs, type CheckSubject, inputsOf } from "./check-inputs.ts";
import { type CleanResult, findResult, saveResult } from "./clean-results.ts";
import { mayHaveReadCommit, startGitTrace } from "./git-trace.ts";

export interface CleanCheck extends CheckSubject {
  project: CheckSubject["project"] & { check: string };
  /** That of the throw-away checkout, which nothing else may use meanwhile. */
  name: string;
  signal: AbortSignal;
  /** Set by a background job. */
  isBackground?: boolean;
  /** Run it even if it has already failed on the same inputs. */
  retriesFailure?: boolean;
}

/** Only a run that has just ended has its whole `log`. */
type Outcome = CleanResult & { log?: string };

/**
 * The result of `copy`, `setup` and `check` on a commit, as a fresh clone would get it. It runs them unless the session
 * has a result for the same inputs. A run that is aborted, or starved in the background, throws and stores nothing.
 */
export async function checkInCleanCheckout(host: TaskHost, check: CleanCheck): Promise<Outcome> {
  const inputs = await inputsOf(host, check);
  const known = await findResult(host, check.session, inputs);
  if (known && (known.passed || !check.retriesFailure)) return known;
  const run = (): Promise<Outcome> => runAndSave(host, check, inputs);
  return check.isBackground ? run() : host.background.inForeground(run);
}

function runAndSave(host: TaskHost, check: CleanCheck, { key, description }: CheckInputs): Promise<Outcome> {
  const { session, project, signal, isBackground, commit } = check;
  return withThrowAwayCheckout(host, check, async ({ worktree, machineKey }) => {
    const { empty } = await new Submodules(worktree, await repositoryOf(host.settings, worktree)).inspect(commit);
    const trace = await startGitTrace(host, machineKey);
    const tracing = { env: { GIT_TRACE: trace }, write: [dirname(trace)] };
    const checkout = { session, project, signal, isBackground, worktree, machineKey, ...tracing };
    const { log, ...result } = await runCommands(host, checkout, project.check);
    // A submodule that was out of reach may be there next time, and a `copy` file may have been edited meanwhile.
    const isRepeatable = empty.length === 0 && (await inputsOf(host, check)).key === key;
    const entry = { result, description: (await mayHaveReadCommit(trace)) ? description : undefined };
    signal.throwIfAborted();
    if (isRepeatable) await saveResult(host, session, key, entry);
    return { ...result, log };
  });
}

async function runCommands(host: TaskHost, checkout: ProjectCheckout, line: string): Promise<Outcome> {
  const setup = await prepareCheckout(host, checkout);
  const last = setup?.passed === false ? setup : await runProjectCommand(host, { ...checkout, line });
  const { passed, summary, elapsedMs, output, isCutShort } = last;
  const step = last === setup ? "set-up" : "check";
  if (passed) return { passed, step, summary, elapsedMs, report: "", log: output };
  const signature = isCutShort ? undefined : failureSignature(output, checkout.worktree.path);
  const failure = { report: failureReport(output), lines: shownLinesOf(output), isCutShort, signature };
  return { passed, step, summary, elapsedMs, ...failure, log: output };
}
