import { wholeCodePoints } from "./characters.ts";
import { renderMarkdown } from "./render.ts";
import { MESSAGE_LIMIT, splitMessage } from "./split.ts";

const MAX_PAGES = 5;
/** Rendering can shrink text, such as a padded table, but an answer longer than this is a file unseen. */
const LONGEST_RENDERED = 3 * MAX_PAGES * MESSAGE_LIMIT;
const OPENING_SOURCE_LENGTH = 2 * MESSAGE_LIMIT;
const FILE_NAME = "answer.md";
const FILE_NOTE = `*The whole answer is in \`${FILE_NAME}\`.*`;
const DRAFT_NOTE = "*This is a long answer. The whole will follow as a file.*";

export interface Paginated {
  pages: string[];
  file?: { name: string; text: string };
}

/** The messages that show an answer, with a one-line footer in the last. A long answer becomes its opening and a file. */
export function paginate(answer: string, footer?: string): Paginated {
  const footerLine = footer?.trim() ?? "";
  const pages = wholePages(answer, footerLine);
  if (pages) return { pages };
  return { pages: [openingPage(answer, `${FILE_NOTE}\n${footerLine}`)], file: { name: FILE_NAME, text: answer } };
}

/** The messages that show an answer while it streams, which is before it can have a file. */
export function draftPages(answer: string): string[] {
  return wholePages(answer, "") ?? [openingPage(answer, DRAFT_NOTE)];
}

/** Undefined where they would be too many. */
function wholePages(answer: string, footer: string): string[] | undefined {
  const source = answer.trimEnd();
  if (source.length > LONGEST_RENDERED) return undefined;
  const pages = withFooter(splitMessage(renderMarkdown(source)), footer);
  return pages.length <= MAX_PAGES ? pages : undefined;
}

/** Only the last page makes room, so adding the footer leaves the others as they were. */
function withFooter(pages: string[], footer: string): string[] {
  if (footer === "") return pages;
  const ending = splitMessage(pages.at(-1) ?? "", MESSAGE_LIMIT - footer.length - 1);
  const last = ending.pop();
  return [...pages.slice(0, -1), ...ending, last === undefined ? footer : `${last}\n${footer}`];
}

function openingPage(answer: string, note: string): string {
  const source = answer.trim();
  const ending = `\n\n${note}`.trimEnd();
  const rendered = renderMarkdown(source.slice(0, wholeCodePoints(source, OPENING_SOURCE_LENGTH)));
  const [opening = ""] = splitMessage(rendered, MESSAGE_LIMIT - ending.length);
  return (opening + ending).trimStart();
}
