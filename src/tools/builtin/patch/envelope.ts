import { type Computation, type ComputeContext, compute } from "../../../base/compute.ts";
import { Refusal } from "../../../base/errors.ts";
import { quote } from "../../../base/text.ts";
import { type FileChange, HARD_TO_PLACE } from "./change.ts";

/** A hunk has no line numbers: its context places it, after the lines that its `@@` headers name. */
interface Hunk {
  anchors: string[];
  lines: string[];
  atEnd: boolean;
}

type Patching = { text: string; hunks: Hunk[] };
/** The new text, or the line that was not found. */
type Patched = string | { missing: string };

const BEGIN = /^\*\*\* Begin Patch[ \t]*$/m;
const END = /^\*\*\* End Patch[ \t]*$/m;

const APPLY: Computation<Patching, Patched, undefined> = {
  run: applyHunks,
  helpers: [locate],
  steps: ({ text, hunks }) => text.length * JSON.stringify(hunks).length,
  advice: HARD_TO_PLACE,
};

export function isEnvelope(input: string): boolean {
  return BEGIN.test(input);
}

/** The `*** Begin Patch` form that OpenAI's models write. */
export function parseEnvelope(input: string): FileChange[] {
  if (!END.test(input)) throw new Refusal("The patch has no `*** End Patch` line. Send it whole.");
  const body = input
    .split(BEGIN)
    .slice(1)
    .map((part) => part.split(END)[0])
    .join("");
  return body
    .split(/\n(?=\*\*\* (?:Add|Update|Delete) File:)/)
    .filter((section) => section.trim())
    .map((section) => parseFile(section.replace(/(?<!\n)\n+$/, "").split("\n")));
}

function parseFile([header = "", ...lines]: string[]): FileChange {
  const [, action, path] = /^\*\*\* (Add|Update|Delete) File:\s*(.*\S)/.exec(header) ?? [];
  if (!path)
    throw new Refusal(
      "Each file in the patch starts with `*** Add File: path`, `*** Update File:` or `*** Delete File:`.",
    );
  if (action === "Delete") return { from: path };
  if (action === "Add") {
    const stray = lines.find((line) => line && !line.startsWith("+"));
    if (stray) throw new Refusal(`Each line of a new file starts with +, unlike ${quote(stray, 80)}.`);
    return { to: path, rewrite: async () => lines.map((line) => `${line.slice(1)}\n`).join("") };
  }
  const movedTo = /^\*\*\* Move to:\s*(.*\S)/.exec(lines[0] ?? "")?.[1];
  const hunks = parseHunks(lines.slice(movedTo ? 1 : 0));
  if (hunks.length === 0 && !movedTo) throw new Refusal(`The patch has no lines for ${quote(path)}.`);
  return {
    from: path,
    to: movedTo ?? path,
    rewrite: hunks.length > 0 ? (text, context) => patched(path, { text, hunks }, context) : undefined,
  };
}

function parseHunks(lines: string[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of lines) {
    let hunk = hunks.at(-1);
    if (!hunk || (line.startsWith("@@") && hunk.lines.length > 0)) {
      hunk = { anchors: [], lines: [], atEnd: false };
      hunks.push(hunk);
    }
    if (line.startsWith("@@")) {
      const anchor = line.replace(/^@@( -\d\S* \+\d\S* @@.*)?/, "").trim();
      if (anchor) hunk.anchors.push(anchor);
    } else if (line.trimEnd() === "*** End of File") hunk.atEnd = true;
    else if (/^([ +-]|$)/.test(line)) hunk.lines.push(line);
    else throw new Refusal(`Each line of a hunk starts with a space, + or -, unlike ${quote(line, 80)}.`);
  }
  // Empty lines between hunks are layout, not context.
  for (const hunk of hunks) while (hunk.lines.at(-1) === "") hunk.lines.pop();
  return hunks.filter((hunk) => hunk.lines.length > 0);
}

async function patched(path: string, patching: Patching, context: ComputeContext): Promise<string> {
  const result = await compute(APPLY, patching, context);
  if (typeof result === "string") return result;
  throw new Refusal(
    `The patch does not match ${quote(path)} at ${quote(result.missing, 80)}. Read the file, and copy its lines exactly.`,
  );
}

function applyHunks({ text, hunks }: Patching): Patched {
  const source = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const parts: string[][] = [];
  let done = 0;
  for (const { anchors, lines, atEnd } of hunks) {
    let from = done;
    for (const anchor of anchors) {
      const isAnchor = (line: string): boolean => line.trim() === anchor;
      const at = source.findIndex((line, index) => index >= from && isAnchor(line));
      // Two hunks in one function name it twice.
      if (at < 0 && !source.some(isAnchor)) return { missing: anchor };
      from = Math.max(from, at + 1);
    }
    const old = lines.filter((line) => !line.startsWith("+")).map((line) => line.slice(1));
    // A model may repeat the anchor as the hunk's first line.
    if (from > done && old[0]?.trim() === anchors.at(-1)) from--;
    const appends = atEnd || (old.length === 0 && anchors.length === 0);
    const start = locate(source, old, appends ? Math.max(from, source.length - old.length) : from);
    if (start === undefined) return { missing: old[0] ?? "" };

    parts.push(source.slice(done, start));
    done = start;
    for (const line of lines) {
      if (line.startsWith("+")) parts.push([line.slice(1)]);
      else if (line.startsWith("-")) done++;
      else parts.push(source.slice(done, ++done));
    }
  }
  const result = [...parts.flat(), ...source.slice(done)];
  return result.join("\n") + (result.length > 0 && (text === "" || text.endsWith("\n")) ? "\n" : "");
}

function locate(source: string[], wanted: string[], from: number): number | undefined {
  // The strictest comparison that finds a place wins.
  for (const tidy of [(line: string) => line, (line: string) => line.trimEnd(), (line: string) => line.trim()]) {
    for (let at = from; at + wanted.length <= source.length; at++) {
      if (wanted.every((line, offset) => tidy(line) === tidy(source[at + offset] ?? ""))) return at;
    }
  }
  return undefined;
}
