import { constants, createWriteStream } from "node:fs";
import { cp, lstat, mkdir, readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { unlessMissing, withFile } from "../../../workspace/files/files.ts";
import { isWithin, resolveLinks } from "../../../workspace/files/paths.ts";
import { pathInHome, type StatePaths } from "./state-paths.ts";

/** Anything shorter could be part of the names of other conversations. */
const SHORTEST_ID = 8;

export interface ConversationCopy {
  id: string;
  /** The agent's homes in other confined sessions that may hold it. */
  homes: string[];
  /** Whether it may come from the operator's own state. */
  outside: boolean;
}

interface FoundFile {
  source: string;
  /** Its place in the operator's state. */
  path: string;
  changedAt: number;
}

/** Agents name a conversation's files or folder after its id. gemini uses the first eight characters. */
function isNamedAfter(id: string, path: string): boolean {
  const words = (text: string): string => `/${text.replace(/[^a-z\d]/gi, "/")}/`;
  const isGeminis = /^session-/.test(basename(path)) && words(basename(path)).includes(words(id.slice(0, SHORTEST_ID)));
  return id.length >= SHORTEST_ID && (isGeminis || words(path).includes(words(id)));
}

/** The regular files at or under `source`. It follows no link, as a confined agent may have planted one. */
async function* filesAt(source: string, path: string): AsyncGenerator<FoundFile> {
  const stats = await unlessMissing(lstat(source));
  if (stats?.isFile()) yield { source, path, changedAt: stats.mtimeMs };
  if (!stats?.isDirectory()) return;
  for (const name of await readdir(source)) yield* filesAt(join(source, name), join(path, name));
}

/** The conversation's files in a confined session's `home`, or with none, in the operator's state. */
async function conversationIn(paths: StatePaths, id: string, home?: string): Promise<FoundFile[]> {
  const found: FoundFile[] = [];
  for (const root of paths.histories) {
    const source = home ? pathInHome(paths, home, root) : await resolveLinks(root);
    if ((await resolveLinks(source)) !== source) continue;
    for await (const file of filesAt(source, root)) {
      // A confined session's database holds no conversation but its own.
      const isOwnDatabase = home !== undefined && paths.databases.some((path) => isWithin(path, file.path));
      if (isOwnDatabase || isNamedAfter(id, file.path.slice(root.length))) found.push(file);
    }
  }
  return found;
}

/** Copies one conversation, from where it went on last, into a home in which no agent has run yet. False if it has no files. */
export async function copyConversation(paths: StatePaths, copy: ConversationCopy, home: string): Promise<boolean> {
  const sources = [...copy.homes, ...(copy.outside ? [undefined] : [])];
  const versions = await Promise.all(sources.map((source) => conversationIn(paths, copy.id, source)));
  const changedAt = (files: FoundFile[]): number => Math.max(0, ...files.map((file) => file.changedAt));
  const [latest = []] = versions.sort((a, b) => changedAt(b) - changedAt(a));
  for (const { source, path } of latest) {
    const target = pathInHome(paths, home, path);
    await mkdir(dirname(target), { recursive: true });
    await withFile(source, (file) => pipeline(file.createReadStream({ autoClose: false }), createWriteStream(target)));
  }
  return latest.length > 0;
}

/** For an agent that only lists the operator's conversations, and is never prompted. */
export async function copyHistories(paths: StatePaths, home: string): Promise<void> {
  for (const path of paths.histories.filter((each) => !paths.listed.includes(each))) {
    const options = { recursive: true, preserveTimestamps: true, mode: constants.COPYFILE_FICLONE };
    await unlessMissing(cp(await resolveLinks(path), pathInHome(paths, home, path), options));
  }
}
