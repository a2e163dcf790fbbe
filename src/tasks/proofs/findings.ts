import { failureLines } from "../../domain/failure-lines.ts";
import type { Finding } from "../../domain/proof.ts";
import type { CleanResult } from "../checks/clean-results.ts";

type Outcome = Pick<CleanResult, "passed" | "step" | "summary" | "report" | "isCutShort"> & { log?: string };

/** Checks in a clean checkout. */
export interface Experiment {
  /** The mix of the base's files and the change's. With `isAgain`, an earlier failure does not count. */
  mix(isAgain: boolean): Promise<Outcome>;
  /** What must pass before the mix can be blamed for failing, each with what to say if it does not. */
  controls: { run(): Promise<Outcome>; otherwise: string }[];
}

const unknown = (reason: string): Finding => ({ state: "unknown", reason });
const setUpFailed = ({ summary }: Outcome): Finding => unknown(`The set-up failed in a fresh checkout: ${summary}.`);

/** A failure counts only if it is the check's, the controls pass, and it happens twice. */
export async function findingOf({ mix, controls }: Experiment): Promise<Finding> {
  const first = await mix(false);
  if (first.passed) return { state: "passed" };
  if (first.step === "check")
    for (const { run, otherwise } of controls) {
      const control = await run();
      if (!control.passed) return control.step === "set-up" ? setUpFailed(control) : unknown(otherwise);
    }
  const second = await mix(true);
  if (second.passed && first.step === "set-up") return { state: "passed" };
  if (second.passed) return unknown("The check failed once and passed once.");
  const brokenSetUp = [second, first].find(({ step }) => step === "set-up");
  if (brokenSetUp) return setUpFailed(brokenSetUp);
  const cutShort = [second, first].find(({ isCutShort }) => isCutShort);
  if (cutShort) return unknown(`The check did not run to its end: ${cutShort.summary}.`);
  return { state: "failed", line: failureLines(second.log ?? second.report, 1)[0] };
}
