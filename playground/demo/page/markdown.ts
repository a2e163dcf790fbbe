import type { Client } from "./client.ts";
import { type Child, div, element, span } from "./dom.ts";
import { inline } from "./inline.ts";

const CODE_BLOCK = /```(?:([\w+#.-]*)\n)?(.*?)\n?```\n?/s;
const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Discord's Markdown. What Discord leaves as it is, such as a table, stays so here too. */
export function markdown(text: string, client: Client): Child[] {
  const block = CODE_BLOCK.exec(text);
  if (!block) return lines(text, client);
  const [whole, language, code = ""] = block;
  return [
    ...lines(text.slice(0, block.index).replace(/\n$/, ""), client),
    element("pre", {}, element("code", {}, ...(language === "diff" ? diffLines(code) : [code]))),
    ...markdown(text.slice(block.index + whole.length), client),
  ];
}

function diffLines(code: string): Child[] {
  return code.split(/(?<=\n)/).map((line) => span(DIFF_CLASSES[line.charAt(0)] ?? "", line));
}

function lines(text: string, client: Client): Child[] {
  return text ? text.split("\n").map((source) => line(source, client)) : [];
}

function line(source: string, client: Client): HTMLElement {
  const [, indent = "", marker, rest = ""] = /^( *)(>|-#|#{1,3}|[-*]|\d{1,9}\.) (.*)/s.exec(source) ?? [];
  if (!marker) return div("line", ...inline(source, client));
  if (marker === ">") return element("blockquote", {}, line(rest, client));
  if (marker === "-#") return div("subtext", ...inline(rest, client));
  if (marker.startsWith("#")) return div(`heading level-${marker.length}`, ...inline(rest, client));
  const bullet = marker.endsWith(".") ? marker : indent ? "◦" : "•";
  const item = div("item", span("bullet", bullet), span("", ...inline(rest, client)));
  item.style.marginLeft = `${indent.length / 2}em`;
  return item;
}
