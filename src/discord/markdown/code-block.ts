import type { RenderedBlock } from "./block.ts";
import { codeBlock, codeSpan } from "./escape.ts";
import { isLanguage } from "./fence.ts";
import { renderInline } from "./inline.ts";

const OPENING = /^([ \t>]*)((?:[-*+]|\d{1,9}[.)]) +)?(`{3,}|~{3,})(.*)$/s;
/** Not CommonMark, but models write "Run this: ```sh" and Discord accepts it. */
const OPENING_AFTER_LEAD_IN = /^([ \t>]*)((?![ \t>]).*:[ \t]*)(```)([\w+#.-]*)$/s;

/**
 * Rewrites the fenced block that starts at `lines[start]`, if one does, with the only fence Discord knows.
 * It leaves its list or quote, whose indentation Discord would show as part of the code.
 */
export function renderCodeBlock(lines: readonly string[], start: number): RenderedBlock | undefined {
  const line = lines[start] ?? "";
  const opening = OPENING.exec(line) ?? OPENING_AFTER_LEAD_IN.exec(line);
  if (!opening) return undefined;
  const [, margin = "", leadIn = "", fence = "", info = ""] = opening;
  if (info.includes(fence.charAt(0) === "`" ? "`" : fence)) return undefined;

  const quoteDepth = margin.split(">").length - 1;
  const listMarkerWidth = leadIn.includes(":") ? 0 : leadIn.length;
  const indentation = (unquote(margin, quoteDepth) ?? "").length + listMarkerWidth;
  const body: string[] = [];
  let end = start + 1;
  while (end < lines.length) {
    const unquoted = unquote(lines[end] ?? "", quoteDepth);
    if (unquoted === undefined) break;
    end++;
    const content = unquoted.slice(Math.min(indentation, unquoted.length - unquoted.trimStart().length));
    if (closes(content, fence)) break;
    body.push(content);
  }

  const { language, caption } = readInfo(info.trim());
  const parts = [
    leadIn && renderInline(margin + leadIn).trimEnd(),
    caption && codeSpan(caption),
    codeBlock(body.join("\n"), language),
  ];
  return { text: parts.filter((part) => part !== "").join("\n"), end };
}

function closes(line: string, fence: string): boolean {
  return /^ {0,3}(`{3,}|~{3,})[ \t]*$/.exec(line)?.[1]?.startsWith(fence) ?? false;
}

/** Undefined once the quote has ended. */
function unquote(line: string, depth: number): string | undefined {
  let rest = line;
  for (let level = 0; level < depth; level++) {
    const marker = /^[ \t]*> ?/.exec(rest);
    if (!marker) return undefined;
    rest = rest.slice(marker[0].length);
  }
  return rest;
}

/** Discord drops the highlighting if anything follows the language, such as a file name. */
function readInfo(info: string): { language: string; caption: string } {
  const [word = ""] = info.split(/[\s:]/, 1);
  if (!isLanguage(word)) return { language: "", caption: info };
  return { language: word, caption: info.slice(word.length + 1).trim() };
}
