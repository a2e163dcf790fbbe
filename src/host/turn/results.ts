import { stripVTControlCharacters } from "node:util";
import { shorten } from "../../base/text.ts";
import { type Entry, textOf } from "../../domain/entry.ts";

const TOOL_RESULT_AS_ANSWER = 4000;

export interface Results {
  /** The last visible reply. */
  text?: string;
  /** The last tool result, fit to be read by a person. */
  toolResult?: string;
}

export function resultsOf(entries: Entry[]): Results {
  const texts = entries.flatMap((entry) => (entry.kind === "assistant" ? textOf(entry) : []));
  const result = entries.filter((entry) => entry.kind === "tool-result").findLast(({ endsTurn }) => !endsTurn);
  return { text: texts.findLast((text) => text.trim()), toolResult: result && cleaned(result.text) };
}

function cleaned(output: string): string {
  const printable = stripVTControlCharacters(output).replace(/[^\P{Cc}\n\t]/gu, "");
  return shorten(printable.trim(), TOOL_RESULT_AS_ANSWER);
}
