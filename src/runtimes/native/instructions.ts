import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { encodingNote } from "../../base/encoding.ts";
import { Refusal } from "../../base/errors.ts";
import { head, quote } from "../../base/text.ts";
import type { FileScope } from "../../workspace/files/paths.ts";
import { readTextStart } from "../../workspace/files/text-start.ts";
import { findSkills } from "../../workspace/skills/skills.ts";

const FOR_EVERY_DEPTH = ["TOOLS.md", "SOUL.md", "IDENTITY.md", "USER.md"];
const FOR_DEPTH_0 = ["MEMORY.md", "HEARTBEAT.md", "BOOTSTRAP.md"];
const FILE_CHARS = 20_000;
/** For all imported files together. */
const IMPORT_CHARS = 40_000;
const MOST_IMPORTS = 50;

/** A fenced block or a code span, in which `@name` is only text. */
const CODE = /^ *(```|~~~)[\s\S]*?(?:^ *\1|(?![\s\S]))|`[^`\n]*`/gm;
/** `@path` at the start of a word, without the punctuation that follows it. */
const IMPORT = /(?<=^|[\s(])@((?:\\ |\S){0,255}[\p{L}\p{N}])/gu;

export interface InstructionFile {
  name: string;
  text: string;
  /** The file is longer than `text`. */
  isCut?: boolean;
}

export interface Instructions {
  text: string;
  /** For the thread, where the agent does not get all that was written for it. */
  notice?: string;
}

/** What a system prompt takes from the workspace: its files, and the names of its skills. */
export async function readInstructions(scope: FileScope, depth: number): Promise<Instructions> {
  const names = depth === 0 ? [...FOR_EVERY_DEPTH, ...FOR_DEPTH_0] : FOR_EVERY_DEPTH;
  const [skills, rules, ...others] = await Promise.all([
    listSkills(scope),
    readRules(scope, FILE_CHARS),
    ...names.map((name) => readInstructionFile(scope, name, FILE_CHARS)),
  ]);
  const imported = rules ? await readImports(scope, rules, names) : [];
  const files = [rules, ...imported, ...others].filter((file) => file !== undefined);
  return {
    text: [...files.map(sectionOf), skills].filter(Boolean).join("\n\n"),
    notice: noticeOfCuts(files.filter(({ isCut }) => isCut)),
  };
}

export async function readRules(scope: FileScope, chars: number): Promise<InstructionFile | undefined> {
  return (await readInstructionFile(scope, "AGENTS.md", chars)) ?? readInstructionFile(scope, "CLAUDE.md", chars);
}

/** The workspace's AGENTS.md and its imports, for a coding agent that reads another file by itself. */
export async function readConventions(scope: FileScope): Promise<Instructions> {
  const rules = await readInstructionFile(scope, "AGENTS.md", FILE_CHARS);
  const files = rules ? [rules, ...(await readImports(scope, rules, []))] : [];
  return {
    text: files.map(sectionOf).filter(Boolean).join("\n\n"),
    notice: noticeOfCuts(files.filter(({ isCut }) => isCut)),
  };
}

/** A folder's own AGENTS.md, under a heading. */
export async function readFolderRules(scope: FileScope, folder: string, chars: number): Promise<string | undefined> {
  const name = join(folder, "AGENTS.md");
  // Most of what is asked for is no folder at all, and this is the cheapest way to learn it.
  if (!existsSync(join(scope.workspace, name))) return undefined;
  const rules = await readInstructionFile(scope, name, chars);
  return rules?.text && `[Added by Bobbin: the instructions for the files in ${quote(folder)}]\n${sectionOf(rules)}`;
}

function sectionOf({ name, text, isCut }: InstructionFile): string {
  if (isCut) return `# ${name}\n${text}\n[Cut here. Read the file for the rest.]`;
  return text && `# ${name}\n${text}`;
}

function noticeOfCuts(files: InstructionFile[]): string | undefined {
  if (files.length === 0) return undefined;
  const names = quote(files.map(({ name }) => name).join(", "));
  const [each, imports] = [FILE_CHARS, IMPORT_CHARS].map((chars) => chars.toLocaleString("en-US"));
  return `Too long for the agent's instructions, and cut: ${names}. They take ${each} characters of a file, and ${imports} of imports. The agent is told to read the rest.`;
}

/** The files that `rules` names as `@path`, and those that they name, each once. */
async function readImports(scope: FileScope, rules: InstructionFile, readAnyway: string[]): Promise<InstructionFile[]> {
  const imported: InstructionFile[] = [];
  let room = IMPORT_CHARS;
  // A set is iterated in order, including what is added on the way.
  const names = new Set(importsOf(rules));
  for (const name of names) {
    if (name === rules.name || readAnyway.includes(name)) continue;
    // Past the limits a file is still listed, as cut.
    const file = await readInstructionFile(scope, name, imported.length < MOST_IMPORTS ? Math.max(0, room) : 0);
    if (!file) continue;
    imported.push(file);
    room -= file.text.length;
    for (const next of importsOf(file)) names.add(next);
  }
  return imported;
}

function importsOf({ name, text }: InstructionFile): string[] {
  return [...text.replace(CODE, " ").matchAll(IMPORT)]
    .map(([, path = ""]) => path.replaceAll("\\ ", " "))
    .map((path) => (isAbsolute(path) || path.startsWith("~") ? path : join(dirname(name), path)));
}

async function readInstructionFile(
  scope: FileScope,
  name: string,
  chars: number,
): Promise<InstructionFile | undefined> {
  try {
    // One more character, which may take two units, shows whether there is more.
    const start = await readTextStart(scope, name, chars + 2);
    if (start === undefined) return undefined;
    const text = head(start, chars);
    return { name, text: encodingNote(text) + text, isCut: text !== start };
  } catch (error) {
    if (error instanceof Refusal) return { name, text: `(Not read: ${error.message})` };
    throw error;
  }
}

async function listSkills(scope: FileScope): Promise<string | undefined> {
  const skills = (await findSkills(scope)).skills.filter(({ isManual }) => !isManual);
  if (skills.length === 0) return undefined;
  const lines = skills.map(({ name, path, description }) => `- ${name} (${path}): ${description}`);
  return ["# Skills", "When one fits the task, read its file and follow it.", ...lines].join("\n");
}
