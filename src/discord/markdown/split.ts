import { BOUNDARIES, forcedCut, naturalCut } from "./boundary.ts";
import { FENCE, isLanguage } from "./fence.ts";

export const MESSAGE_LIMIT = 2000;

const CLOSING = `\n${FENCE}`;
const SURROGATE_PAIR_LENGTH = 2;
/** Both fences, their line breaks and one character. */
const SMALLEST_BLOCK = 2 * CLOSING.length + SURROGATE_PAIR_LENGTH;
/** A message this full ends at the edge of a block rather than take a scrap of what follows. */
const FULL_ENOUGH = 0.75;

/** Prose, or one code block. */
interface Section {
  /** What to write when it need not be cut. */
  whole: string;
  body: string;
  /** What goes around each part of a cut body; empty for prose. */
  opening: string;
  closing: string;
}

/**
 * Splits Discord Markdown into messages of at most `limit` UTF-16 units, each with its code blocks closed.
 * Fences are read as Discord reads them, so pass a model's Markdown through `renderMarkdown` first.
 */
export function splitMessage(text: string, limit = MESSAGE_LIMIT): string[] {
  const smallestLimit = text.includes(FENCE) ? SMALLEST_BLOCK : SURROGATE_PAIR_LENGTH;
  if (!Number.isInteger(limit) || limit < smallestLimit) {
    throw new RangeError(`The limit must be a whole number of at least ${smallestLimit}, not ${limit}.`);
  }

  const messages: string[] = [];
  let message = "";
  for (const { whole, body, opening, closing } of sections(text.trimEnd(), limit)) {
    const isCode = opening !== "";
    if (message.length + whole.length <= limit) {
      message += message === "" ? skipBlankLines(whole, limit) : whole;
      continue;
    }

    const capacity = limit - opening.length - closing.length;
    let rest = isCode ? skipBlankLines(body.trimEnd(), capacity) : body;
    if (message === "") rest = skipBlankLines(rest, capacity);

    while (message.length + rest.length > capacity) {
      const room = capacity - message.length;
      let cut = 0;
      if (message === "") {
        cut = naturalCut(rest, room, isCode ? BOUNDARIES.code : BOUNDARIES.prose) || forcedCut(rest, room);
      } else if (message.length < limit * FULL_ENOUGH) {
        cut = naturalCut(rest, room, isCode ? BOUNDARIES.wholeLines : BOUNDARIES.prose);
      }
      const part = rest.slice(0, cut).trimEnd();
      if (part !== "") {
        message += opening + part + closing;
      }
      if (message !== "") messages.push(message.trimEnd());
      message = "";
      rest = skipBlankLines(isCode ? rest.slice(cut) : skipSpaces(rest.slice(cut)), capacity);
    }
    message += opening + rest + closing;
  }
  if (message !== "") messages.push(message.trimEnd());
  return messages;
}

function* sections(text: string, limit: number): Generator<Section> {
  const parts = text.split(FENCE);
  for (const [index, part] of parts.entries()) {
    if (index % 2 === 0) yield { whole: part, body: part, opening: "", closing: "" };
    else yield codeSection(part, index < parts.length - 1, limit);
  }
}

function codeSection(content: string, isClosed: boolean, limit: number): Section {
  const lineEnd = content.indexOf("\n");
  const firstLine = lineEnd === -1 ? "" : content.slice(0, lineEnd).trimEnd();
  const language = isLanguage(firstLine) && firstLine.length <= limit - SMALLEST_BLOCK ? firstLine : "";
  return {
    whole: FENCE + content + (isClosed ? FENCE : CLOSING),
    body: content.slice(language.length),
    opening: `${FENCE}${language}\n`,
    closing: CLOSING,
  };
}

/** Keeps the indentation of the first line that has text, unless that alone would fill a message. */
function skipBlankLines(text: string, capacity: number): string {
  const content = text.trimStart();
  if (content === "") return "";
  const contentStart = text.length - content.length;
  const lineStart = text.lastIndexOf("\n", contentStart) + 1;
  return contentStart - lineStart < capacity ? text.slice(lineStart) : content;
}

function skipSpaces(text: string): string {
  return text.replace(/^[ \t]+/, "");
}
