import { shorten } from "../../base/text.ts";
import type { Card } from "../../domain/card.ts";
import { failureLines } from "../../domain/failure-lines.ts";

const SHOWN_LINES = 8;
const LINE_CHARS = 150;

/** As many of the lines that name a failure as fit a card. */
export const shownLinesOf = (log: string): string[] => failureLines(log, SHOWN_LINES);

export function codeBlock(lines: string[]): string[] {
  const inert = lines.map((line) => shorten(line, LINE_CHARS).replaceAll("`", "'"));
  return inert.length > 0 ? ["```", ...inert, "```"] : [];
}

export function logFile(step: "set-up" | "check", log: string | undefined): Card["file"] {
  return log ? { name: `${step}.log`, text: `${log}\n` } : undefined;
}

/** For a card: the heading, the lines that name the failure, and the whole log as a file. */
export function shownFailure(step: "set-up" | "check", heading: string, log: string): Pick<Card, "text" | "file"> {
  return { text: [heading, ...codeBlock(shownLinesOf(log))].join("\n"), file: logFile(step, log) };
}
