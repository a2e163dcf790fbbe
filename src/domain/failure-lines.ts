import { shorten, tail } from "../base/text.ts";

/** Each line is cut before a pattern sees it, which keeps the work linear. */
const LINE_CHARS = 300;
/** Further from a failure's name, a line that looks like a cause is as likely the output of a test that passed. */
const CAUSE_WITHIN = 12;
const REPORTED_LINES = 40;
const REPORTED_END_CHARS = 4000;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** What failed. */
const NAME = anyOf(
  /^FAIL +\S|^● (?!Console$)/, // Vitest, Jest
  /^not ok \d+(?!.*# (TODO|SKIP))|^✖ (?!failing tests|\d+ problem)/, // node:test
  /^\d+\) \S/, // Mocha
  /\berror TS\d+:/,
  /^\d+:\d+ +error /, // ESLint
  /^(FAILED|ERROR) \S+\.py\b|^(FAIL|ERROR): \w+ \(/, // pytest, unittest
  /^--- FAIL: |^panic: |^\S+(?<!_test)\.go:\d+:\d+: /,
  /^test .* FAILED$|^error\[E\d+\]/, // Cargo
  /^\S+:\d+(:\d+)?: (fatal )?error\b/, // gcc, javac, mypy
  /^\[ERROR\] +\S+(:\[?\d+|.*<<< )|^\S.* > .* FAILED$/, // Maven, Gradle
  /^\[?ERR_PNPM_|^npm (error|ERR!) code (?!ELIFECYCLE)[A-Z]/,
);
/** Why, in a form that only a failure has. */
const CAUSE = /^E {2,}\S|^\S+_test\.go:\d+:|^thread '.* panicked at /;
/** Why, if a name came just before. */
const CAUSE_AFTER_NAME = anyOf(
  /^[\w.]*(Error|Exception)\b.*:|^error: (?![|>]-?$|test failed)|^expect\(/,
  /^([Ee]xpected|Received|actual|left|right)\b.*:|^--> /,
  /^npm (error|ERR!) |^specifiers in the lockfile/,
);
/** The next line completes it: a panic's message, a YAML block, or the values that node:assert compared. */
const GOES_ON = /panicked at .*:$|^error: [|>]-?$|^AssertionError.*:$|^Expected values .*:$/;
const TOTAL = anyOf(
  /^Tests:? +\d+ failed|^[#ℹ] fail [1-9]|^\d+ failing$|^✖ \d+ problem|^Found \d+ error/,
  /^(=+ )?\d+ (failed|errors?)\b|^test result: FAILED|^FAIL\t|^\[ERROR\] Tests run/,
);
/** For a tool that none of the above knows. */
const COMPLAINT = /error\b|\b(fatal|failed|failure|cannot|denied|not found|no such)\b|ERR!|\bE[A-Z]{4,}:|\*\*\*/i;
const NOISE = anyOf(
  /^at .*(:\d+\)?( \{)?|<anonymous>\)?)$|^Node\.js v\d|^[\^~{}]+$/,
  /^npm (error|ERR!)($| (A complete log|Clean install|Usage:|Options:|npm ci$|\[|aliases:|Run "npm help| {2,}))/,
);

/** pnpm and Turborepo put the package and the script before each line. */
const WORKSPACE_PREFIX = /^(?:[\w@./-]+ |[\w@./-]+:)(?:test|lint|typecheck|type-check|check|build)[\w:-]*: +/;
const DURATION = / \(\d[\d.]* ?m?s\)$|(?:\t| in |; finished in )\d[\d.]*s(?= =+$|$)/;

type Kind = "name" | "cause" | "total" | "complaint" | "any";
/** Where not all lines fit, a kind with twice the weight gets half as many. */
const WEIGHTS: Record<Kind, number> = { name: 2, cause: 3, total: 8, complaint: 1, any: 1 };

export interface ClassifiedLine {
  kind: Kind;
  position: number;
  text: string;
}

/**
 * At most `most` lines of a failed command's log, which has no colours: what failed, why, and how many. They keep their
 * order and hold no durations, so two runs that fail alike give the same lines. Where nothing names a failure, they are
 * the first complaints and the last lines.
 */
export function failureLines(log: string, most = REPORTED_LINES): string[] {
  const { name, cause, total, complaint, any } = byKind(classifyLines(log));
  const ranked = (kind: Kind, lines: ClassifiedLine[]): (ClassifiedLine & { rank: number })[] =>
    lines.slice(0, most).map((line, index) => ({ ...line, rank: index * WEIGHTS[kind] }));
  const candidates =
    name.length + cause.length > 0
      ? [...ranked("name", name), ...ranked("cause", cause), ...ranked("total", total.reverse())]
      : [...ranked("complaint", complaint), ...ranked("any", any.reverse())];
  return candidates
    .sort((a, b) => a.rank - b.rank)
    .slice(0, most)
    .sort((a, b) => a.position - b.position)
    .map(({ text }) => text);
}

/** What an agent reads of a failed command's log. */
export function failureReport(log: string): string {
  if (log.length <= REPORTED_END_CHARS) return `[Its output]\n${log.trim() || "(none)"}`;
  const end = tail(log, REPORTED_END_CHARS);
  return ["[The lines that name the failure]", ...failureLines(log), "[The end of its output]", end].join("\n");
}

/** Runners repeat their failures at the end, so each line is kept once. */
function byKind(lines: ClassifiedLine[]): Record<Kind, ClassifiedLine[]> {
  const found: Record<Kind, ClassifiedLine[]> = { name: [], cause: [], total: [], complaint: [], any: [] };
  const seen = new Set<string>();
  for (const line of lines) {
    const key = `${line.kind} ${line.text}`;
    if (!seen.has(key)) found[line.kind].push(line);
    seen.add(key);
  }
  return found;
}

/** Every line that is not noise, with what it tells of a failure. */
export function classifyLines(log: string): ClassifiedLine[] {
  const found: ClassifiedLine[] = [];
  const lines = log
    .split(/[\r\n]/)
    .map((line) => shorten(line.trim(), LINE_CHARS))
    .filter((line) => line && !NOISE.test(line.replace(WORKSPACE_PREFIX, "")));
  let namedAt = Number.NEGATIVE_INFINITY;
  let file = "";
  let isAwaited = false;

  for (const [position, whole] of lines.entries()) {
    const line = whole.replace(WORKSPACE_PREFIX, "");
    const isNearName = position - namedAt <= CAUSE_WITHIN;
    const kind: Kind = isAwaited && !NAME.test(line) ? "cause" : kindOf(line, isNearName);
    isAwaited = (kind === "cause" || isNearName) && GOES_ON.test(line);
    if (kind === "name" || CAUSE.test(line)) namedAt = position;
    // ESLint names a file once, above its problems.
    if (/^(\/|[A-Z]:\\).*\.\w+$/.test(line)) file = line.split(/[\\/]/).slice(-2).join("/");

    let text = whole.replace(DURATION, "").replace(/(?<=^thread '.*') \(\d+\)/, "");
    if (file && /^\d+:\d+ +error /.test(line)) text = `${file}:${line.replace(/ +/g, " ")}`;
    // Mocha names the suite, and the test on a line below.
    const next = lines[position + 1] ?? "";
    if (/^\d+\) /.test(line) && next.endsWith(":") && !CAUSE_AFTER_NAME.test(next)) text += ` ${next}`;
    found.push({ kind, position, text });
  }
  return found;
}

function kindOf(line: string, isNearName: boolean): Kind {
  if (NAME.test(line)) return "name";
  if (TOTAL.test(line)) return "total";
  if (CAUSE.test(line) || (isNearName && CAUSE_AFTER_NAME.test(line))) return "cause";
  return COMPLAINT.test(line) ? "complaint" : "any";
}
