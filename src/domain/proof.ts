import { quote } from "../base/text.ts";
import { type Change, checkOf } from "./change.ts";

/** What the check made of a mix of the base's files and the change's. `skipped`: the project wants no such run. */
export type Finding =
  | { state: "pending" | "skipped" | "passed" }
  /** `line` is the first that names the failure. */
  | { state: "failed"; line?: string }
  | { state: "unknown"; reason: string };

/** What a change did to the base's tests, and to what its check is made of. */
export interface Edits {
  changed: number;
  deleted: number;
  /** Only the first few. */
  paths: string[];
  areAllTests: boolean;
  /** The first file from which the check now runs other commands. */
  rewritten?: string;
}

/** What a change's tests are worth. */
export interface Proof {
  /** Stands for the change and the project's settings. */
  version: string;
  from: string;
  tree: string;
  isCodeAlone?: boolean;
  /** Of the change's tests on the base's code, so a failure is the good news. */
  withoutFix?: Finding;
  edits?: Edits;
  /** Of the change's code with the base's versions of `edits`. */
  withoutEdits?: Finding;
}

type ProvenChange = Change & { proof?: Proof };

const QUESTIONS = ["withoutEdits", "withoutFix"] as const;
export type Question = (typeof QUESTIONS)[number];

/** The proof of the files that the card shows. */
export function proofOf({ proof, from, tree }: ProvenChange): Proof | undefined {
  return proof?.tree === tree && proof.from === from ? proof : undefined;
}

export const openQuestionsOf = (proof: Proof | undefined): Question[] =>
  QUESTIONS.filter((question) => proof?.[question]?.state === "pending");

export function namesOf({ paths, changed, deleted }: Edits): string {
  const more = changed + deleted - paths.length;
  return paths.map((path) => quote(path, 70)).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Whether its warning is there to stay. */
export function isDoubted(change: ProvenChange): boolean {
  const { edits, withoutEdits } = proofOf(change) ?? {};
  const state = withoutEdits?.state;
  return state === "failed" || state === "unknown" || (state === "passed" && edits?.rewritten !== undefined);
}

/**
 * A pass is in doubt until the change has also passed without its edits. That clears its code, but not a rewritten
 * check, which would judge every later change.
 */
export function proofWarnings(change: ProvenChange): string[] {
  const { edits, withoutEdits } = proofOf(change) ?? {};
  if (!edits || checkOf(change)?.state !== "passed") return [];
  const names = namesOf(edits);
  switch (withoutEdits?.state) {
    case "pending":
      return [`Not yet checked without its edits to ${names}.`];
    case "failed":
      return [`It passes only with its edits to ${names}.`];
    case "unknown":
      return [`It may pass only with its edits to ${names}. ${withoutEdits.reason}`];
    case "passed":
      return edits.rewritten
        ? [`It changes what the check runs, in ${quote(edits.rewritten, 70)}. The base's check passes too.`]
        : [];
    default:
      return [];
  }
}
