import { encodingNote } from "../../base/encoding.ts";
import { Refusal } from "../../base/errors.ts";
import { count, head, quote } from "../../base/text.ts";
import { withFile } from "../../workspace/files/files.ts";
import type { Confined } from "../../workspace/files/paths.ts";

/** Git's own test for a binary file is a NUL this near the start. */
export const SNIFFED_BYTES = 8000;

export interface LineRange {
  /** Counted from 1. */
  first: number;
  count: number;
  maxChars: number;
}

export interface Excerpt {
  text: string;
  /** The line to go on from, if any is left. */
  next?: number;
  /** Its only line was longer than `maxChars`. */
  cut?: boolean;
}

/** Whole lines of a text file of any size. It holds no more than `maxChars` and one chunk. */
export function readLines({ path, relative }: Confined, range: LineRange, signal: AbortSignal): Promise<Excerpt> {
  return withFile(path, async (file) => {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(SNIFFED_BYTES), 0, SNIFFED_BYTES, 0);
    if (buffer.subarray(0, bytesRead).includes(0)) {
      const size = count((await file.stat()).size, "byte");
      throw new Refusal(`${quote(relative)} is a binary file of ${size}, or text in an encoding other than UTF-8.`);
    }
    let text = "";
    let line = 1;
    let lastLine = 0;
    const chunks: AsyncIterable<string> = file.createReadStream({ encoding: "utf8", start: 0, autoClose: false });
    for await (const chunk of chunks) {
      signal.throwIfAborted();
      for (const [piece] of chunk.matchAll(/[^\n]*\n|[^\n]+/g)) {
        if (line >= range.first + range.count) return { text, next: line };
        if (line >= range.first) text += piece;
        if (text.length > range.maxChars) return fitLines(text, range.first, range.maxChars);
        lastLine = line;
        if (piece.endsWith("\n")) line++;
      }
    }
    if (range.first > Math.max(lastLine, 1))
      throw new Refusal(`${quote(relative)} has only ${count(lastLine, "line")}.`);
    return { text };
  });
}

/** The whole lines of `text` that fit, or else the start of its first. */
export function fitLines(text: string, first: number, maxChars: number): Excerpt {
  const start = head(text, maxChars);
  const whole = start.slice(0, start.lastIndexOf("\n") + 1);
  return whole
    ? { text: whole, next: first + whole.split("\n").length - 1 }
    : { text: start, next: first + 1, cut: true };
}

/** The excerpt with notes on unreadable bytes and on how to go on, where `parameter` is the tool's name for the first line. */
export function withNote({ text, next, cut }: Excerpt, parameter: string): string {
  const shown = encodingNote(text) + text;
  if (next === undefined) return shown || "(empty file)";
  return cut ? `${shown}\n[Line cut. Next: ${parameter}=${next}]` : `${shown}[More: ${parameter}=${next}]`;
}
