import { head } from "../../src/base/text.ts";
import { defuseFences } from "../../src/discord/markdown/fence.ts";

/** With a page's heading and its small print, a part fits one message. */
const PART_CHARS = 1500;
/** About two screens of a phone. */
const PART_LINES = 40;
/** Control characters, and those that hide or reorder text. */
const INVISIBLE = /[^\P{Cc}\t]|[\p{Bidi_Control}\u200b\u2028\u2029\u2060\ufeff\u{e0000}-\u{e007f}]/gu;

/** Writes out what a reader could not see, so that code reads as it runs. */
export const visible = (text: string): string =>
  text.replace(INVISIBLE, (char) => `<U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`);

/** The hunks of one file's patch, in parts that are safe inside a code block. Nothing of them is left out. */
export function partsOf(patch: string): string[] {
  const parts: string[] = [];
  let lines: string[] = [];
  let room = PART_CHARS;
  const shown = hunkLinesOf(patch).flatMap((line) => piecesOf(defuseFences(visible(line))));
  for (const line of shown) {
    // A hunk's heading stays with its first lines.
    const mostLines = line.startsWith("@@") ? PART_LINES - 5 : PART_LINES;
    if (line.length > room || lines.length >= mostLines) {
      parts.push(lines.join("\n"));
      [lines, room] = [[], PART_CHARS];
    }
    lines.push(line);
    room -= line.length + 1;
  }
  return lines.length > 0 ? [...parts, lines.join("\n")] : parts;
}

function hunkLinesOf(patch: string): string[] {
  // A file that became a link has two headers.
  const lines = patch.split(/(?:^|\n)diff --git /).flatMap((section) => {
    const start = section.indexOf("\n@@ ");
    return start < 0 ? [] : section.slice(start).split("\n").filter(Boolean);
  });
  // Where only some lines end in CR, that may be the change.
  const isCrlf = lines.every((line) => /^[@\\]/.test(line) || line.endsWith("\r"));
  return isCrlf ? lines.map((line) => line.replace(/\r$/, "")) : lines;
}

/** Each piece of a long line keeps its sign, and so its colour. */
function piecesOf(line: string): string[] {
  const pieces: string[] = [];
  for (let rest = line, start = ""; rest; start = `${line.charAt(0)}↪`) {
    const piece = head(rest, PART_CHARS / 2 - 3);
    pieces.push(start + piece);
    rest = rest.slice(piece.length);
  }
  return pieces;
}
