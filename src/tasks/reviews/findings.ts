import { count, quote, shorten } from "../../base/text.ts";
import { type Finding, SEVERITIES, type Verdict } from "../../domain/review.ts";

const ANSWER_CHARS = 50_000;
const MARKS: Record<Finding["severity"], string> = { high: "🔴", medium: "🟠", low: "🟡" };
/** The asked words, and those that models use in their place. */
const SEVERITY_OF = new Map<string, Finding["severity"]>([
  ...SEVERITIES.map((severity) => [severity, severity] as const),
  ["critical", "high"],
  ["blocker", "high"],
  ["major", "medium"],
  ["minor", "low"],
  ["nit", "low"],
]);

/** Models dress the asked form up with bullets, numbers, bold and code spans. */
const FINDING = /^[-*•#>\d.)\s`]{0,12}\[([a-z]{3,8})\](?!\()[*`:\s]{0,8}(.*)$/i;
const WHERE =
  /^[*`]{0,3}([^\s*`:][^*`:]{0,300}:\d+(?:[-–:]\d+)?|[^\s*`:]{0,300}[./][^\s*`:]{1,300})(?:[*`:\s]{1,8}|$)[-–—]?\s*/;
/** A whole sentence, unlike "No findings in the tests, but…". */
const CLEAN = /^[ *_`]{0,8}no findings[*_`]{0,3}(?:[.!]| *$)/im;
const FENCE = /^\s*```[^`]*$/;
const HEADING_OR_RULE = /^(#{1,6} |[-*_]{3,}\s*$)/;

export const ANSWER_FORM = `Answer with your findings and little else, each in a paragraph that begins like this:
[high] path/to/file:LINE what is wrong, and when it shows
Use [high] for what must not be merged, [medium] for what should be mended, and [low] for the rest.
If there is nothing to report, answer "No findings."`;

/** A finding runs up to the next one, or to a heading. All other text becomes the remarks. */
export function verdictOf(answer: string): Verdict {
  const findings: Finding[] = [];
  const remarks: string[] = [];
  let open: Finding | undefined;
  let isCode = false;
  for (const line of shorten(answer, ANSWER_CHARS).split(/\r\n?|\n/)) {
    const finding = findingIn(line);
    if (FENCE.test(line)) isCode = !isCode;
    if (finding || (!isCode && HEADING_OR_RULE.test(line))) open = finding;
    if (finding) findings.push(finding);
    else if (open) open.text += `\n${line}`;
    else remarks.push(line);
  }
  const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
  const rest = remarks
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
  return {
    findings: findings.map((each) => ({ ...each, text: each.text.trim() })).sort((a, b) => rank(a) - rank(b)),
    remarks: rest,
    isClean: findings.length === 0 && CLEAN.test(rest),
  };
}

function findingIn(line: string): Finding | undefined {
  const [, word = "", rest = ""] = FINDING.exec(line) ?? [];
  const severity = SEVERITY_OF.get(word.toLowerCase());
  const [located = "", where] = WHERE.exec(rest) ?? [];
  return severity && { severity, where, text: rest.slice(located.length) };
}

/** For people and for the author alike. */
export function textOf({ findings, remarks }: Verdict): string {
  const paragraphs = findings.map(
    ({ severity, where, text }) => `${MARKS[severity]} **${severity}**${where ? ` · ${quote(where)}` : ""}\n${text}`,
  );
  return [...paragraphs, remarks].filter(Boolean).join("\n\n");
}

/** Such as "3 findings, 1 high". It holds none of the reviewer's words. */
export function summaryOf({ findings, isClean }: Verdict): string {
  if (findings.length === 0) return isClean ? "no findings" : "remarks only";
  const high = findings.filter(({ severity }) => severity === "high").length;
  return `${count(findings.length, "finding")}${high > 0 ? `, ${high} high` : ""}`;
}
