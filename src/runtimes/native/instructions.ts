import { encodingNote } from "../../base/encoding.ts";
import { Refusal } from "../../base/errors.ts";
import type { FileScope } from "../../workspace/files/paths.ts";
import { readTextStart } from "../../workspace/files/text-start.ts";
import { findSkills } from "../../workspace/skills/skills.ts";

const FOR_EVERY_DEPTH = ["TOOLS.md", "SOUL.md", "IDENTITY.md", "USER.md"];
const FOR_DEPTH_0 = ["MEMORY.md", "HEARTBEAT.md", "BOOTSTRAP.md"];
const FILE_CHARS = 20_000;

export interface InstructionFile {
  name: string;
  text: string;
}

/** What a system prompt takes from the workspace: its files, and the names of its skills. */
export async function readInstructions(scope: FileScope, depth: number): Promise<string> {
  const names = depth === 0 ? [...FOR_EVERY_DEPTH, ...FOR_DEPTH_0] : FOR_EVERY_DEPTH;
  const [skills, ...files] = await Promise.all([
    listSkills(scope),
    readRules(scope, FILE_CHARS),
    ...names.map((name) => readInstructionFile(scope, name, FILE_CHARS)),
  ]);
  return [...files.map((file) => file?.text && `# ${file.name}\n${file.text}`), skills].filter(Boolean).join("\n\n");
}

export async function readRules(scope: FileScope, chars: number): Promise<InstructionFile | undefined> {
  return (await readInstructionFile(scope, "AGENTS.md", chars)) ?? readInstructionFile(scope, "CLAUDE.md", chars);
}

async function readInstructionFile(
  scope: FileScope,
  name: string,
  chars: number,
): Promise<InstructionFile | undefined> {
  try {
    const text = await readTextStart(scope, name, chars);
    return text === undefined ? undefined : { name, text: encodingNote(text) + text };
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
