const REPLACEMENT = "\uFFFD";

/** The line to put above decoded text in which some bytes were unreadable; otherwise nothing. */
export function encodingNote(text: string): string {
  return text.includes(REPLACEMENT) ? `[Each ${REPLACEMENT} stands for bytes in an encoding other than UTF-8]\n` : "";
}
