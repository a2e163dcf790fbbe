import { constants } from "node:fs";
import { cp, mkdir, readFile, realpath, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import type { Settings } from "../../../config/settings.ts";
import { exists, unlessMissing } from "../../../workspace/files/files.ts";
import { linkInHome, nameInHome } from "../../../workspace/sandbox/home.ts";
import { pathInHome, type StatePaths } from "./state-paths.ts";

/** The agent's state, laid out as in a HOME. It can reach only this part of Bobbin's folder for it. */
export function homeIn(agentFolder: string): string {
  return join(agentFolder, "home");
}

/**
 * Gives a session its own copy of the agent's settings, unless it has one. That is built aside, and never added to, as
 * the agent may plant links in it. `addHistory` gets it before any agent does.
 */
export async function ensureHome(
  paths: StatePaths,
  agentFolder: string,
  addHistory: (home: string) => Promise<void>,
): Promise<void> {
  if (await exists(homeIn(agentFolder))) return;
  const draft = join(agentFolder, "draft");
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true, mode: 0o700 });
  for (const path of paths.listed) {
    if (!(await exists(path))) await mkdir(isFileName(path) ? dirname(path) : path, { recursive: true, mode: 0o700 });
  }
  for (const path of paths.settings) await copySetting(path, pathInHome(paths, draft, path));
  await addHistory(draft);
  for (const path of paths.state) {
    const own = pathInHome(paths, draft, path);
    if (!(await exists(own))) await mkdir(isFileName(path) ? dirname(own) : own, { recursive: true });
  }
  await rename(draft, homeIn(agentFolder));
}

/** The agent finds its state in the session's HOME. For `setup` and `check`, which share that, the links lead nowhere. */
export async function linkState(
  settings: Settings,
  paths: StatePaths,
  agentFolder: string,
  home: string,
): Promise<void> {
  for (const path of paths.state) {
    const name = nameInHome(settings, path, paths.home);
    if (name) await linkInHome(home, name, pathInHome(paths, homeIn(agentFolder), path));
  }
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
