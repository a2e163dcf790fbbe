/** A task's agent ends its reply with a commit message between these. It is for the ship form, not for the thread. */
export const COMMIT_OPENS = "<bobbin-commit>";
export const COMMIT_CLOSES = "</bobbin-commit>";

/** A block opens a line, so that a sentence can name the tag. Some models put a code fence around it. */
const BLOCK = new RegExp(
  String.raw`^(?<fence>\x60{3}\w{0,20}\r?\n)? {0,8}${COMMIT_OPENS}(?<message>[\s\S]*?)(?:(?<end>${COMMIT_CLOSES})(?<after>\r?\n\x60{3}$)?|(?![\s\S]))`,
  "gm",
);

/** The last whole message in a reply. */
export function commitMessageIn(reply: string): string | undefined {
  return [...reply.matchAll(BLOCK)].findLast(({ groups }) => groups?.end)?.groups?.message?.trim() || undefined;
}

/** A reply as people read it. A block that has not ended is left out too. */
export function withoutCommitBlock(reply: string): string {
  if (!reply.includes(COMMIT_OPENS)) return reply;
  // A fence on one side only belongs to other code.
  const shown = reply.replace(BLOCK, (_block, fence = "", _message, end, after = "") =>
    fence && (after || !end) ? "" : fence + after,
  );
  return shown === reply ? reply : shown.trim();
}

/** The same for text that still streams, and may end halfway through the opening tag. */
export function draftWithoutCommitBlock(draft: string): string {
  const shown = withoutCommitBlock(draft);
  const lastLine = shown.slice(shown.lastIndexOf("\n") + 1);
  return lastLine && COMMIT_OPENS.startsWith(lastLine) ? shown.slice(0, -lastLine.length).trimEnd() : shown;
}
