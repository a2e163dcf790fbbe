import { tail } from "../../base/text.ts";
import { lineOf, needleOf, wordsOf } from "./words.ts";

/** A passage of this length needs a word once to get half of that word's points. */
const USUAL_CHARS = 2000;
const LEAD_CHARS = 40;

function occurrences(text: string, needle: string): number {
  let found = 0;
  for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + 1)) found++;
  return found;
}

/** The share of the query that a line has, from 0 to 1, and 2 for all of it in a row. */
function fitOf(query: string[]): (line: string) => number {
  const [phrase, needles] = [needleOf(...query), query.map((word) => needleOf(word))];
  return (line) =>
    line.includes(phrase) ? 2 : needles.filter((needle) => line.includes(needle)).length / needles.length;
}

/**
 * Higher where the words are in the name, stand together, or are frequent for the passage's length. 0 where one is
 * missing: the index also finds a run whose pairs stand apart. SQLite's own ranking would read every match.
 */
export function scoreOf(query: string[], passageWords: string): number {
  const counts = query.map((word) => occurrences(passageWords, needleOf(word)));
  if (counts.includes(0)) return 0;
  const damping = 0.5 + passageWords.length / USUAL_CHARS / 2;
  const frequency = counts.reduce((sum, count) => sum + count / (count + damping), 0) / counts.length;
  const fits = passageWords.split("\n").map(fitOf(query));
  // Rounded, so that a few characters more or less do not decide between two.
  return Math.ceil(frequency * 10) / 10 + fits.reduce((best, fit) => Math.max(best, fit)) + (fits[0] ?? 0) / 2;
}

/** The line that fits best, from a little before its first match. Where only the name fits, the first line. */
export function excerptOf(query: string[], passageWords: string, said: string): string {
  const [lines, fits] = [said.split("\n").slice(1), passageWords.split("\n").slice(1).map(fitOf(query))];
  const line = lines[fits.indexOf(fits.reduce((best, fit) => Math.max(best, fit), 0))] ?? "";
  const start = startOfMatch(query, line);
  if (start <= LEAD_CHARS) return line;
  return `…${tail(line.slice(0, start), LEAD_CHARS).replace(/^\S{0,15}\s/, "")}${line.slice(start)}`;
}

/** Folding changes lengths, so this looks for the shortest start of the line that reaches the match. */
function startOfMatch(query: string[], line: string): number {
  const words = lineOf(wordsOf(line));
  const needle = [needleOf(...query), ...query.map((word) => needleOf(word))].find((each) => words.includes(each));
  const offset = needle ? words.indexOf(needle) + Number(needle.startsWith(" ")) : 0;
  let [low, high] = [0, line.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (lineOf(wordsOf(line.slice(0, middle + 1))).trimEnd().length > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}
