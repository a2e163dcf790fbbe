import { Refusal } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";

const FRONT_MATTER = /^---[ \t]*\n(?<yaml>[\s\S]*?\n)??---[ \t]*(?:\n|$)/;
/** With their further lines. The rest is not parsed: `argument-hint: [a] [b]` is common, and no YAML. */
const KNOWN_FIELDS = /^(?:name|description|disable-model-invocation)[ \t]*:.*(?:\n(?:[ \t].*|$))*/gim;
/** `description: Use when: a test fails` is no YAML, but it is how people write, and it means one thing. */
const PLAIN_VALUE = /^((?:name|description)[ \t]*:[ \t]+)([^\s"'|>])/gim;
const MOST_CHARS = 8000;

export interface FrontMatter {
  /** The known ones that hold text, by their names in lower case. */
  fields: Map<string, string>;
  body: string;
}

/** `text` is trimmed, and has LF line ends. */
export async function splitFrontMatter(text: string): Promise<FrontMatter> {
  const match = FRONT_MATTER.exec(text);
  if (!match) throw new Refusal("It must begin with front matter between two lines of `---`.");
  if (match[0].length > MOST_CHARS) throw new Refusal("Its front matter has over 8,000 characters.");
  const { parseDocument, isMap, isScalar } = await import("yaml");
  const known = match.groups?.yaml?.match(KNOWN_FIELDS) ?? [];
  const yaml = known.join("\n").replace(PLAIN_VALUE, "$1>-\n  $2");
  // With this schema `name: 2024` is text too.
  const { contents, errors } = parseDocument(yaml, { schema: "failsafe", prettyErrors: false });
  if (errors[0]) throw new Refusal(`Its front matter is not YAML: ${oneLine(errors[0].message, 80)}.`);
  const fields = new Map<string, string>();
  for (const { key, value } of isMap(contents) ? contents.items : []) {
    if (isScalar(key) && isScalar(value)) fields.set(String(key.value).toLowerCase(), String(value.value).trim());
  }
  return { fields, body: text.slice(match[0].length).trim() };
}
