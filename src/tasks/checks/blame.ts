import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { RedBase } from "../../domain/change.ts";
import { addsNoFailure, type FailureSignature } from "../../domain/failure-signature.ts";
import type { TaskHost } from "../context.ts";
import { type BaseCheck, checkBase } from "./base-check.ts";

/** How a failure stands to those of the base. Gives nothing where the base passes, or cannot be checked. */
export async function compareWithBase(
  host: TaskHost,
  base: BaseCheck & { branch: string },
  signature: FailureSignature | undefined,
): Promise<RedBase | undefined> {
  const { branch, commit, signal } = base;
  try {
    const result = await checkBase(host, base);
    if (result.passed || result.step !== "check") return undefined;
    return { branch, commit, lines: result.lines ?? [], explainsAll: addsNoFailure(signature, result.signature) };
  } catch (error) {
    if (signal.aborted || !(error instanceof Refusal)) throw error;
    host.log.warn({ err: error, project: base.project.id }, "The base could not be checked.");
    return undefined;
  }
}

/** What an agent is told of the failures that were there before its change. */
export function oldFailuresNote(redBase: RedBase | undefined): string[] {
  if (!redBase) return [];
  const opening = `The check also fails on ${quote(redBase.branch)} without your changes`;
  if (redBase.lines.length === 0) return [`[${opening}, and prints nothing there.]`];
  return [
    `[${opening}, with the lines below. Fix what you added, and these only if that is your task.]`,
    ...redBase.lines,
  ];
}
