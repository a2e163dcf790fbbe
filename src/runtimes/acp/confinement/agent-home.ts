import { constants } from "node:fs";
import { cp, mkdir, readdir, readFile, realpath, rename, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";

import { exists, unlessMissing } from "../../../workspace/files/files.ts";
import { isWithin } from "../../../workspace/files/paths.ts";
import { pathInHome, type StatePaths } from "./state-paths.ts";

/** Programs write in these, which a link to the operator's would not allow. */
const CACHES = [".cache", ".npm"];

/** The agent can reach only this part of Bobbin's folder for its session. */
export function homeIn(agentFolder: string): string {
  return join(agentFolder, "home");
}

/**
 * Makes a session's HOME, unless it has one: a copy of the agent's settings, and links to the rest of the operator's
 * home, so that toolchains are found. It is built aside, and never added to, as the agent may plant links in it.
 */
export async function ensureHome(paths: StatePaths, agentFolder: string): Promise<void> {
  if (await exists(homeIn(agentFolder))) return;
  const draft = join(agentFolder, "draft");
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true, mode: 0o700 });
  for (const path of paths.listed) {
    if (!(await exists(path))) await mkdir(isFileName(path) ? dirname(path) : path, { recursive: true, mode: 0o700 });
  }
  for (const path of paths.settings) await copySetting(path, pathInHome(paths, draft, path));
  for (const path of paths.state) {
    const own = pathInHome(paths, draft, path);
    if (!(await exists(own))) await mkdir(isFileName(path) ? dirname(own) : own, { recursive: true });
  }
  await writeFile(join(draft, ".gitconfig"), gitConfigOf(paths.home));
  await linkTheRest(paths.home, draft, [...paths.state, ...CACHES.map((name) => join(paths.home, name))]);
  await rename(draft, homeIn(agentFolder));
}

/** The operator's settings over a name to commit with. The sandbox has one in git's system config, which gemini ignores. */
function gitConfigOf(home: string): string {
  const files = ["/etc/gitconfig", join(home, ".config/git/config"), join(home, ".gitconfig")];
  const includes = files.map((file) => `path = ${JSON.stringify(file)}\n`).join("");
  return `[user]\nname = Bobbin\nemail = bobbin@localhost\n[include]\n${includes}`;
}

function isFileName(path: string): boolean {
  return /.\.(json[c5]?|toml|ya?ml)$/.test(basename(path));
}

async function copySetting(path: string, target: string): Promise<void> {
  const source = await unlessMissing(realpath(path));
  if (!source) return;
  await mkdir(dirname(target), { recursive: true });
  if (basename(path) === ".claude.json") return writeFile(target, withoutProjects(await readFile(source, "utf8")));
  await cp(source, target, { recursive: true, mode: constants.COPYFILE_FICLONE, verbatimSymlinks: true });
}

/** claude keeps its account in this file, beside a record of its work in every folder. */
function withoutProjects(text: string): string {
  const { projects: _, ...rest } = z.record(z.string(), z.unknown()).parse(JSON.parse(text.trim() || "{}"));
  return JSON.stringify(rest);
}

/** The sandbox judges a link by its target, so what it hides stays hidden. */
async function linkTheRest(folder: string, mirror: string, apart: string[]): Promise<void> {
  await mkdir(mirror, { recursive: true });
  for (const name of (await unlessMissing(readdir(folder))) ?? []) {
    const path = join(folder, name);
    if (apart.includes(path)) continue;
    if (apart.some((other) => isWithin(path, other))) await linkTheRest(path, join(mirror, name), apart);
    else if (!(await exists(join(mirror, name)))) await symlink(path, join(mirror, name));
  }
}
