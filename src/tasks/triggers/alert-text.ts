import { oneLine } from "../../base/text.ts";

const HEADLINE_CHARS = 60;

/** About as Discord shows it: without emphasis, links' addresses and odd spaces. */
function asShown(markdown: string): string {
  return markdown
    .normalize("NFKC")
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")
    .replace(/[*_~`\\]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** People copy the words from what they see, so "build failed" is found in "Build **failed**". */
export function holds(text: string, words: string): boolean {
  const [whole, part] = [text.toLowerCase(), words.toLowerCase()];
  return whole.includes(part) || (asShown(part) !== "" && asShown(whole).includes(asShown(part)));
}

/** The first line that has words, so that the threads of one trigger can be told apart. */
export function headlineOf(text: string): string | undefined {
  const withoutMarks = text.replace(/<(?:[@#]|a?:|t:)[^<>]*>|@everyone|@here|^\s*(?:#+|>|-#) /gm, "");
  const headline = withoutMarks
    .split("\n")
    .map(asShown)
    .find((line) => /\p{L}/u.test(line));
  return headline && oneLine(headline, HEADLINE_CHARS);
}
