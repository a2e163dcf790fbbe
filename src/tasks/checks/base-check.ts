import { MINUTE } from "../../base/clock.ts";
import { idFrom } from "../../base/ids.ts";
import { unlessAborted, within } from "../../base/waiting.ts";
import type { Session } from "../../domain/session.ts";
import { channelKey } from "../../domain/session-keys.ts";
import type { TaskHost } from "../context.ts";
import { commandRulesOf } from "../projects/project-command.ts";
import { standInFor } from "../warm/spare-checkout.ts";
import { inputsOf } from "./check-inputs.ts";
import { type CleanCheck, checkInCleanCheckout } from "./clean-check.ts";
import { type CleanResult, findResult } from "./clean-results.ts";

/** How long somebody waits for a background job's run, which may be starved, before taking it over. */
const PATIENCE_MS = 2 * MINUTE;

/** `commit` is one of the base, and `session` is the one that asks. */
export type BaseCheck = Omit<CleanCheck, "name" | "retriesFailure">;

/**
 * The result of the project's check on a commit of its base, in a clean checkout. It runs once, however many tasks ask.
 * Only a failed set-up is tried again, since it says nothing of the check. It throws as `checkInCleanCheckout` does.
 */
export async function checkBase(host: TaskHost, asked: BaseCheck): Promise<CleanResult> {
  const { baseChecks, clock, worker } = host;
  const { project, signal, isBackground } = asked;
  const name = `base-${idFrom(worker, project.id).slice(0, 12)}`;
  const check = { ...asked, name, session: await standInOf(host, asked, name), retriesFailure: true };
  for (;;) {
    signal.throwIfAborted();
    const known = await findResult(host, check.session, await inputsOf(host, check));
    if (known?.step === "check") return known;
    const other = baseChecks.get(project.id);
    if (!other) {
      const result = await runUnlessTakenOver(host, check);
      if (result) return result;
    } else if (other.isBackground && !isBackground) {
      await within(clock, PATIENCE_MS, unlessAborted(other.ended, signal));
      other.stopper.abort();
      await unlessAborted(other.ended, signal);
    } else await unlessAborted(other.ended, signal);
  }
}

/** All tasks share the result, so the run has nothing of the one that asks, except that it is never less confined. */
async function standInOf(host: TaskHost, { session, project }: BaseCheck, name: string): Promise<Session> {
  const { isConfined } = await commandRulesOf(host, session, project);
  const standIn = standInFor(host, project, session.agentId);
  return { ...standIn, key: channelKey("base", name), confinement: isConfined ? {} : undefined };
}

async function runUnlessTakenOver(host: TaskHost, check: CleanCheck): Promise<CleanResult | undefined> {
  const { session, project, isBackground } = check;
  const stopper = new AbortController();
  const run = async (): Promise<CleanResult> => {
    // Another run may have ended since the caller looked.
    const known = await findResult(host, session, await inputsOf(host, check));
    if (known?.step === "check") return known;
    return checkInCleanCheckout(host, { ...check, signal: AbortSignal.any([check.signal, stopper.signal]) });
  };
  const running = run().finally(() => host.baseChecks.delete(project.id));
  const ended = Promise.allSettled([running]).then(() => undefined);
  host.baseChecks.set(project.id, { session, stopper, isBackground, ended });
  try {
    return await running;
  } catch (error) {
    if (check.signal.aborted || !stopper.signal.aborted) throw error;
    return undefined;
  }
}
