/** Discord's only fence. Unlike CommonMark's, it opens or closes a block wherever it stands in a line. */
export const FENCE = "```";
export const ZERO_WIDTH_SPACE = "\u200b";

/** Whether Discord takes `word` after a fence as a language, rather than as the first line of code. */
export function isLanguage(word: string): boolean {
  return /^[\w+#.-]{1,32}$/.test(word);
}

/** Backslashes escape nothing inside code, so only an invisible character can keep backticks from being a fence. */
export function defuseFences(text: string): string {
  return text.replace(/`{3,}/g, (run) => [...run].join(ZERO_WIDTH_SPACE));
}
