const SILENT_REPLIES = ["ANNOUNCE_SKIP", "NO_REPLY", "no_reply"];

export function isSilent(text: string): boolean {
  return SILENT_REPLIES.includes(text.trim());
}

/** Streaming text that may yet turn out to be a silent reply. */
export function mayBecomeSilent(text: string): boolean {
  return SILENT_REPLIES.some((reply) => reply.startsWith(text.trim()));
}
