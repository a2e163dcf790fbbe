import { join, relative, resolve, sep } from "node:path";
import { z } from "zod";
import type { ToolCallPart } from "../../domain/entry.ts";
import type { History } from "../../domain/history.ts";
import type { FileScope } from "../../workspace/files/paths.ts";
import { SCRATCH } from "../../workspace/files/scratch.ts";
import { readFolderRules } from "./instructions.ts";
import { resultsOverBudget } from "./projection.ts";

const MOST_FOLDERS = 50;
const MOST_CHARS = 20_000;
/** With less room than this, a file waits for the next call. */
const LEAST_CHARS = 500;
/** What lies in these is not the repository's own. */
const FOREIGN = ["..", ".git", "node_modules", SCRATCH];

const PATCHED = /^(?:\*\*\* (?:\w+ File|Move to): |\+\+\+ (?:b\/)?|--- (?:a\/)?)([^\t\r\n]+)/gm;
const WORD = /[^\s"'`;&|()<>=]+/g;

const withPath = z.object({ path: z.string() }).transform(({ path }) => [path]);
/** The paths that a tool's input names. Any word of a command may be one. */
const PATHS_OF = new Map<string, z.ZodType<string[]>>([
  ["read", withPath],
  ["write", withPath],
  ["edit", withPath],
  [
    "apply_patch",
    z.object({ input: z.string() }).transform(({ input }) => [...input.matchAll(PATCHED)].map(([, path = ""]) => path)),
  ],
  ["exec", z.object({ command: z.string() }).transform(({ command }) => command.match(WORD) ?? [])],
]);

export interface FolderRules {
  /** From the workspace. */
  folders: string[];
  /** To follow the call's result. */
  text: string;
}

/** The AGENTS.md of each folder that a call works in, unless the conversation has it. They take half of `cap` at most. */
export async function newFolderRules(
  scope: FileScope,
  call: ToolCallPart,
  { entries }: History,
  cap: number,
): Promise<FolderRules> {
  const found: FolderRules = { folders: [], text: "" };
  const folders = foldersOf(scope.workspace, PATHS_OF.get(call.name.toLowerCase())?.safeParse(call.input).data ?? []);
  if (folders.length === 0) return found;
  const dropped = resultsOverBudget(entries, cap);
  const known = entries.flatMap(
    (entry) => (entry.kind === "tool-result" && !dropped.has(entry) && entry.rulesOf) || [],
  );
  for (const folder of folders.filter((each) => !known.includes(each))) {
    const room = Math.min(Math.floor(cap / 2), MOST_CHARS) - found.text.length;
    if (room < LEAST_CHARS) break;
    const rules = await readFolderRules(scope, folder, room);
    if (!rules) continue;
    found.folders.push(folder);
    found.text += `\n\n${rules}`;
  }
  return found;
}

/** Each path and the folders above it, outermost first, without the workspace itself. */
function foldersOf(workspace: string, paths: string[]): string[] {
  const folders = paths.slice(0, MOST_FOLDERS).flatMap((path) => {
    const names = relative(workspace, resolve(workspace, path)).split(sep, MOST_FOLDERS).filter(Boolean);
    const foreign = names.findIndex((name) => FOREIGN.includes(name));
    return names.slice(0, foreign < 0 ? undefined : foreign).map((_, index) => join(...names.slice(0, index + 1)));
  });
  return [...new Set(folders)].slice(0, MOST_FOLDERS);
}
