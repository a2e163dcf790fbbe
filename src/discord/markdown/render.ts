import { renderCodeBlock } from "./code-block.ts";
import { bold, renderInline } from "./inline.ts";
import { renderTable } from "./table.ts";

const MAY_NEED_REWRITING = /\r|```|~~~|####|\||!\[|\[[ xX]\]|[-*_] ?[-*_] ?[-*_]/;
const DEEP_HEADING = /^( {0,3}(?:> ?){0,9})#{4,6}[ \t](.*)$/s;
const TASK = /^([ \t>]*(?:[-*+]|\d{1,9}[.)]) +)\[([ xX])\](?= |$)/;
const RULE = "─".repeat(16);

/**
 * Rewrites a model's Markdown to what Discord shows well on a phone. Afterwards every "```" is a real fence.
 * Works line by line instead of parsing, so whatever it does not recognise passes through as written.
 */
export function renderMarkdown(text: string): string {
  if (!MAY_NEED_REWRITING.test(text)) return text;
  const lines = text.split(/\r?\n/);
  const rendered: string[] = [];
  let index = 0;
  while (index < lines.length) {
    const block = renderCodeBlock(lines, index) ?? renderTable(lines, index);
    rendered.push(block?.text ?? renderLine(lines[index] ?? ""));
    index = block?.end ?? index + 1;
  }
  return rendered.join("\n");
}

function renderLine(source: string): string {
  if (isRule(source)) return RULE;
  return renderInline(source)
    .replace(DEEP_HEADING, (_line, margin: string, title: string) => margin + bold(title.trim().replace(/ #+$/, "")))
    .replace(TASK, (_task, bullet: string, mark: string) => bullet + (mark === " " ? "☐" : "☑"));
}

function isRule(line: string): boolean {
  return /^ {0,3}[-*_]/.test(line) && /^(?:-{3,}|\*{3,}|_{3,})$/.test(line.replaceAll(" ", ""));
}
