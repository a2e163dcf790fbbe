import JSON5 from "json5";
import { messageOf, Refusal } from "../base/errors.ts";

const COMMENT = /\/\/[^\r\n]*|\/\*.*?\*\//gs;
const STRING = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/;
const BARE_WORD = /[^\s"'/{}[\],:]+/;
/** Only for text that JSON5 has accepted. */
const TOKEN = new RegExp(`${COMMENT.source}|${STRING.source}|${BARE_WORD.source}|[{}:]`, "gs");

/** The value that a config file's text stands for. A file that holds only blanks and comments sets nothing. */
export function parseJson5(file: string, source: string): unknown {
  if (!source.replace(COMMENT, "").trim()) return {};
  let value: unknown;
  try {
    value = JSON5.parse(source);
  } catch (error) {
    const cause = messageOf(error).replace("JSON5: ", "");
    const fix = /character '\d'/.test(cause)
      ? "A Discord id needs quotes; otherwise check the commas there."
      : "Check the commas, brackets and quotes there. The whole file is one { }.";
    throw new Refusal(`${file} is not valid JSON5: ${cause} (line:column). ${fix}`);
  }
  refuseRepeatedKeys(file, source);
  return value;
}

/** JSON5 keeps the last of two equal keys, so a pasted second `channels` would silently drop the first one's rules. */
function refuseRepeatedKeys(file: string, source: string): void {
  const open: Set<string>[] = [];
  let previous = "";
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (token.startsWith("/")) continue;
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (token === ":") {
      const key = previous.replace(/^["']|["']$/g, "");
      if (open.at(-1)?.has(key)) {
        const line = source.slice(0, index).split("\n").length;
        throw new Refusal(`${file}: ${key} is written a second time on line ${line}. Merge the two into one.`);
      }
      open.at(-1)?.add(key);
    }
    previous = token;
  }
}
