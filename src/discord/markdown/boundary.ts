import { wholeCodePoints, wholeGraphemes } from "./characters.ts";

interface Boundary {
  /** Each match ends where a cut may go. */
  pattern: RegExp;
  /** The share of the room that a cut must fill; otherwise a lesser boundary further on is better. */
  minFill: number;
}

const PARAGRAPH: Boundary = { pattern: /(?=\n\r?\n)/g, minFill: 0.5 };
const LINE: Boundary = { pattern: /(?=\n)/g, minFill: 0.5 };
const ANY_LINE: Boundary = { ...LINE, minFill: 0 };
const SENTENCE: Boundary = { pattern: /[.!?…]["'”)*_]{0,3}(?=\s)|[。！？]/g, minFill: 0.5 };
const WORD: Boundary = { pattern: /\S(?=[ \t\r\n])/g, minFill: 0 };

/** Where each kind of text may be cut, best first. */
export const BOUNDARIES = {
  prose: [PARAGRAPH, LINE, SENTENCE, WORD],
  code: [PARAGRAPH, ANY_LINE, WORD],
  wholeLines: [PARAGRAPH, ANY_LINE],
} as const;

/** The best cut within `room`, or 0 if there is none. Looks no further, so text that follows never moves the cut. */
export function naturalCut(text: string, room: number, boundaries: readonly Boundary[]): number {
  if (room <= 0) return 0;
  const window = text.slice(0, room + 1);
  const indentation = window.length - window.trimStart().length;
  for (const { pattern, minFill } of boundaries) {
    let cut = 0;
    for (const match of window.matchAll(pattern)) {
      const end = match.index + match[0].length;
      if (end <= room) cut = end;
    }
    if (cut > indentation && cut >= room * minFill) return cut;
  }
  return 0;
}

/** The last cut between characters within `room`. */
export function forcedCut(text: string, room: number): number {
  return wholeGraphemes(text, room) || wholeCodePoints(text, room);
}
