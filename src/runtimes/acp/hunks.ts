import { type StructuredPatchHunk, structuredPatch } from "diff";

const CONTEXT = 3;
/** Past any of these, finding the shortest diff would hold up every other thread. */
const MOST_EDITS = 1000;
const MOST_CHARS = 500_000;
const MOST_MS = 100;

/** The hunks between two texts, or undefined if they differ too much. Lines that both start or end with cost little. */
export function hunksBetween(before: string, after: string): StructuredPatchHunk[] | undefined {
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  while (start < shortest && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  let same = 0;
  while (same < shortest - start && before[before.length - 1 - same] === after[after.length - 1 - same]) same++;
  let end = before.length - same;
  for (let lines = 0; lines <= CONTEXT; lines++) {
    start = start < 2 ? 0 : before.lastIndexOf("\n", start - 2) + 1;
    end = before.indexOf("\n", end) + 1 || before.length;
  }
  const removed = before.slice(start, end);
  const added = after.slice(start, after.length - (before.length - end));
  if (removed.length + added.length > MOST_CHARS) return undefined;

  let skipped = 0;
  for (let at = 0; at < start; at++) if (before[at] === "\n") skipped++;
  const options = { context: CONTEXT, maxEditLength: MOST_EDITS, timeout: MOST_MS };
  return structuredPatch("", "", removed, added, undefined, undefined, options)?.hunks.map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skipped,
    newStart: hunk.newStart + skipped,
  }));
}
