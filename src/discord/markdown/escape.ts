import { wholeGraphemes } from "./characters.ts";
import { defuseFences, FENCE, isLanguage, ZERO_WIDTH_SPACE } from "./fence.ts";

const WORD = /[^\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu;
// Discord reads no markup in a URL or in a lone underscore within a word, and a backslash would break the URL.
const INERT_OR_MARKUP = /(https?:\/\/[a-z\d][\w.~:/?#%&=+@-]*[a-z\d/]|[a-z\d]_(?=[a-z\d]))|[\\*_~|`[\]]/gi;
// These get an invisible character, as a URL just before them would swallow a backslash.
const MENTION_START = /<(?=\S)|@(?=everyone|here)/g;
const BLOCK_MARKER = /^(?:>|#{1,3} |-#? )/;

/** Untrusted text as inert words on one line, at most `max` long. */
export function plain(text: string, max = 200): string {
  return fitLine(text, max, escapeMarkup);
}

/** Untrusted text as an inline code span, at most `max` long with its backticks. */
export function code(text: string, max = 200): string {
  return fitLine(text, max, codeSpan);
}

/** Untrusted text as a code block of any length. A language that Discord would not accept is left out. */
export function codeBlock(text: string, language = ""): string {
  return `${FENCE}${isLanguage(language) ? language : ""}\n${defuseFences(text)}\n${FENCE}`;
}

/** A code span around exactly `text`, which must be one line. */
export function codeSpan(text: string): string {
  if (!text.includes("`")) return `\`${text || " "}\``;
  return `\`\` ${text.replace(/`(?=`)/g, `\`${ZERO_WIDTH_SPACE}`)} \`\``;
}

function escapeMarkup(text: string): string {
  return text
    .replace(INERT_OR_MARKUP, (match, inert: string | undefined) => inert ?? `\\${match}`)
    .replace(MENTION_START, `$&${ZERO_WIDTH_SPACE}`)
    .replace(BLOCK_MARKER, "\\$&")
    .replace(/^(\d+)\. /, "$1\\. ");
}

/** Cuts before formatting, so that the cut cannot part an escape from its character. */
function fitLine(text: string, max: number, format: (line: string) => string): string {
  const line = startOfLine(text, max);
  let length = wholeGraphemes(line, max);
  for (;;) {
    const formatted = format(length === line.length ? line : `${line.slice(0, length).trimEnd()}…`);
    if (formatted.length <= max) return formatted;
    if (length === 0) return "";
    // Escaping at most doubles a character.
    length = wholeGraphemes(line, length - Math.ceil((formatted.length - max) / 2));
  }
}

/** The text on one line, read only until that is longer than `max`. */
function startOfLine(text: string, max: number): string {
  let line = "";
  for (const [word] of text.matchAll(WORD)) {
    line += line ? ` ${word}` : word;
    if (line.length > max) break;
  }
  return line;
}
