import type { Logger } from "../../base/log.ts";
import { head, tail } from "../../base/text.ts";
import { type ScratchScope, spillResult } from "../../workspace/files/scratch.ts";

export const CHARS_PER_TOKEN = 4;

export function automaticCap(window: number): number {
  if (window >= 200_000) return 64_000;
  return window >= 100_000 ? 32_000 : 16_000;
}

/** 30% of the window. */
export function capCeiling(window: number): number {
  return Math.floor(window * 0.3 * CHARS_PER_TOKEN);
}

export function resultCap(window: number, explicit: number | undefined): number {
  return Math.min(explicit ?? automaticCap(window), capCeiling(window));
}

/** The head and the tail, with a note between them. All of it fits the cap; a cap too small for the note drops it. */
export function cutResult(text: string, cap: number, wholeAt?: string): string {
  if (text.length <= cap) return text;
  const noteOf = (dropped: number): string =>
    `\n[… ${dropped} characters truncated${wholeAt ? `; the whole result is in ${wholeAt}` : ""} …]\n`;
  const longestNote = noteOf(text.length).length;
  const hasNote = longestNote < cap;
  const room = hasNote ? cap - longestNote : cap;
  const start = head(text, Math.ceil(room / 2));
  const end = tail(text, room - start.length);
  return `${start}${hasNote ? noteOf(text.length - start.length - end.length) : ""}${end}`;
}

/** Cuts a result to the cap, and saves the whole of it. */
export async function fitToCap(
  text: string,
  id: string,
  { context, cap, log }: { context: ScratchScope; cap: number; log: Logger },
): Promise<string> {
  if (text.length <= cap) return text;
  try {
    return cutResult(text, cap, await spillResult(context, id, text));
  } catch (error) {
    log.warn({ err: error }, "A long tool result could not be saved in the workspace, so only its ends are kept.");
    return cutResult(text, cap);
  }
}
