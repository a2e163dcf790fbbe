import { messageOf, Refusal } from "../../src/base/errors.ts";

export interface Finding {
  /** Only `fail` changes the exit code. */
  verdict: "ok" | "warn" | "fail" | "skip";
  /** What works; or the cause, then the fix. */
  text: string;
}

export const ok = (text: string): Finding => ({ verdict: "ok", text });
export const warn = (text: string): Finding => ({ verdict: "warn", text });
export const fail = (text: string): Finding => ({ verdict: "fail", text });
export const skip = (text: string): Finding => ({ verdict: "skip", text });

export type Findings = AsyncIterable<Finding>;

/** A check that throws has failed, and the next one still runs. */
export function failureOf(error: unknown): Finding {
  return fail(error instanceof Refusal ? error.message : `The check broke off: ${messageOf(error)}`);
}
