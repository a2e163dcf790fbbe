import { codeSpan } from "./escape.ts";
import { defuseFences, FENCE } from "./fence.ts";
import { mapOutsideCode, spans } from "./spans.ts";

const ADDRESS = String.raw`(?:[^()\s]|\([^()\s]{0,200}\)){1,2000}`;
const IMAGE = new RegExp(String.raw`(?<!\\)!\[([^[\]]*)\]\((${ADDRESS})(?: "([^"()]*)")?\)`, "g");
const LINKED_IMAGE = new RegExp(String.raw`\[!\[([^[\]]*)\]\((${ADDRESS})\)\]\((${ADDRESS})\)`, "g");

/** Turns a line's images into links, and keeps its backticks from opening a code block. */
export function renderInline(line: string): string {
  if (!line.includes("![") && !line.includes(FENCE)) return line;
  const rendered = spans(line).map(({ source, code }) => {
    if (code === undefined) return escapeFences(linkImages(source));
    return source.includes(FENCE) ? codeSpan(code.trim()) : source;
  });
  return defuseFences(rendered.join(""));
}

export function bold(text: string): string {
  const content = withoutBold(text).trim();
  return content === "" ? "" : `**${content}**`;
}

/** Removes the markers of bold text, but not a lone `**` as in `2**8`. */
export function withoutBold(text: string): string {
  if (!text.includes("**") && !text.includes(FENCE)) return text;
  let markers = 0;
  const stripped = mapOutsideCode(text, (part) => {
    const pieces = part.split("**");
    markers += pieces.length - 1;
    return pieces.join("");
  });
  return markers % 2 === 0 ? defuseFences(stripped) : text;
}

function escapeFences(text: string): string {
  return text.replace(/\\?(`{3,})/g, (_match, run: string) => "\\`".repeat(run.length));
}

function linkImages(text: string): string {
  return text
    .replace(LINKED_IMAGE, (_match, alt: string, image: string, target: string) => {
      return `${link(alt, target)} (${link("image", image)})`;
    })
    .replace(IMAGE, (_match, alt: string, image: string, title: string | undefined) => {
      return title ? `${link(alt, image)} (${title})` : link(alt, image);
    });
}

/** Discord masks only web addresses. */
function link(label: string, address: string): string {
  if (label.trim() === "") return address;
  return /^https?:\/\//i.test(address) ? `[${label}](${address})` : `${label} (${address})`;
}
