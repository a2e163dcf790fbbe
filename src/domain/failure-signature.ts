import { type ClassifiedLine, classifyLines } from "./failure-lines.ts";

/** A longer log may have lost its middle. */
const LONGEST_LOG = 1_000_000;
const MOST_LINES = 2000;

/** What a failed check's log says has failed, without all that differs between two runs that fail alike. */
export interface FailureSignature {
  /** Sorted. A line that came twice is here twice. */
  lines: string[];
  /** The sum of the runners' own counts of failures, which also covers those that they do not print. */
  count: number;
}

const PASS = /^([✔✓√▶]|ok\b|PASS\b|# Subtest:|--- PASS|=== RUN)|\.\.\. ok$|\bPASSED\b/;
const COUNT =
  /(\d+) (?:failed|failing|failures?|errors?|problems?)\b|(?:^[#ℹ] fail |Failures: |Errors: |failures=|errors=)(\d+)/g;
/** A source line that a runner quotes, which moves in and out of the frame as the file is edited. */
const CODE_FRAME = /^(> )?\d+ ?\|/;
/** It says that something failed, and would say the same of anything else. */
const SAYS_NOTHING =
  /^g?make\b.*\*\*\*|^npm (error|ERR!)|ELIFECYCLE|\bexit(ed with)? (code|status)\b|^\W*(error\W+)?((some|the) )?(tests?|checks?|build|lint|command)?\W*(fail(ed|ure)?|error)\W*$/i;

const VARYING: [RegExp, string][] = [
  [/(?:\/private)?\/(?:tmp|var\/folders)\/[^\s'"`:)]+/g, "<temporary>"],
  [/\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d[:_]\d\d[\d:_.]*Z?|\b\d\d:\d\d:\d\d(\.\d+)?/g, "<time>"],
  [/ ?\(?\b\d+(\.\d+)? ?(ms|µs|s|seconds?)\b\)?|(?<=duration_ms:?) [\d.]+/g, ""],
  [/\b0x[\da-f]{6,}\b|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, "<id>"],
  // Places in a file, and ports.
  [/(?<=\.\w+|localhost)(:\d+(:\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])|(?<=\bline) \d+|(?<=^\(node):\d+/g, ""],
  // A failure's place in the run.
  [/(?<=^(not )?ok) \d+|^\d+(?=\) )|\[\d+\/\d+\]/g, ""],
  [/\s+/g, " "],
];

const withoutVarying = (line: string): string =>
  VARYING.reduce((text, [pattern, stand]) => text.replace(pattern, stand), line);

const countIn = (line: string): number[] =>
  [...line.matchAll(COUNT)].map(([, before, after]) => Number(before ?? after));

/**
 * `checkout` is the folder that the check ran in. Gives nothing where the log does not tell what failed, so that a
 * silent failure is never taken for another.
 */
export function failureSignature(log: string, checkout: string): FailureSignature | undefined {
  if (log.length > LONGEST_LOG) return undefined;
  const folder = checkout.slice(checkout.lastIndexOf("/") + 1);
  const all = classifyLines(log.replaceAll(checkout, "/checkout").replaceAll(folder, "checkout")).filter(
    ({ kind, text }) => kind === "name" || kind === "cause" || !(PASS.test(text) || CODE_FRAME.test(text)),
  );
  const isTotal = ({ kind, text }: ClassifiedLine): boolean =>
    kind === "total" || (kind !== "name" && kind !== "cause" && countIn(text).length > 0);
  const rest = all.filter((line) => !isTotal(line));
  const isNamed = rest.some(({ kind }) => kind === "name" || kind === "cause");
  if (!isNamed && !rest.some(({ kind, text }) => kind === "complaint" && !SAYS_NOTHING.test(text))) return undefined;

  // Of a tool that is not known, any line may be the one that matters.
  const lines = rest.filter(({ kind }) => !isNamed || kind !== "any").map(({ text }) => withoutVarying(text));
  const counts = all.filter(isTotal).flatMap(({ text }) => countIn(text));
  if (lines.length > MOST_LINES) return undefined;
  return { lines: lines.sort(), count: counts.reduce((sum, count) => sum + count, 0) };
}

/** Whether the base has each of the change's failures, at least as often. In doubt, it has not. */
export function addsNoFailure(change: FailureSignature | undefined, base: FailureSignature | undefined): boolean {
  if (!change || !base || change.count > base.count) return false;
  const unmatched = [...base.lines];
  for (const line of change.lines) {
    const index = unmatched.indexOf(line);
    if (index < 0) return false;
    unmatched.splice(index, 1);
  }
  return true;
}
