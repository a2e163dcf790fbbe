const PRINTABLE_ASCII = /^[ -~]*$/;
const MAY_JOIN = /[\p{M}\p{Cf}\p{Emoji_Modifier}\p{Regional_Indicator}\u1100-\u11ff]/u;
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\uff01-\uff60]|\ufe0f/u;

let segmenter: Intl.Segmenter | undefined;

/** Making a segmenter loads ICU's rules, which a start need not wait for. */
function graphemesOf(text: string): Intl.Segments {
  segmenter ??= new Intl.Segmenter("en", { granularity: "grapheme" });
  return segmenter.segment(text);
}

/** The length of the longest prefix of whole grapheme clusters within `max` UTF-16 units. */
export function wholeGraphemes(text: string, max: number): number {
  if (text.length <= max) return text.length;
  if (max <= 0) return 0;
  // Whether a cluster ends at `max` depends on the code point after it.
  return graphemesOf(text.slice(0, max + 2)).containing(max)?.index ?? 0;
}

/** Like `wholeGraphemes`, for a cluster so long that it has to be cut. */
export function wholeCodePoints(text: string, max: number): number {
  return (text.codePointAt(max - 1) ?? 0) > 0xffff ? max - 1 : max;
}

/** Roughly how many columns `text` takes in a monospaced font. */
export function displayWidth(text: string): number {
  if (PRINTABLE_ASCII.test(text)) return text.length;
  // The segmenter is slow to start, and a table can have thousands of cells.
  const clusters = MAY_JOIN.test(text) ? Array.from(graphemesOf(text), ({ segment }) => segment) : [...text];
  return clusters.reduce((width, cluster) => width + (DOUBLE_WIDTH.test(cluster) ? 2 : 1), 0);
}
