import { statSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { homeOf } from "../../../config/hidden-paths.ts";
import { resolveFolder, type Settings } from "../../../config/settings.ts";
import { isWithin } from "../../../workspace/files/paths.ts";
import { XDG_FOLDERS } from "../../../workspace/sandbox/home.ts";
import { FOOTPRINTS } from "./footprints.ts";

/** What an agent from `acp.agents` is taken to keep its login in, at the top of a state folder. */
const LOGIN_NAMES = ["auth.json", "credentials.json", ".credentials.json", "oauth_creds.json", "token.json"];

/** Variables that move a folder of HOME elsewhere. */
const MOVED_BY: Record<string, string> = {
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
  ...XDG_FOLDERS,
};

/** The operator's own state for one agent, as full paths. */
export interface StatePaths {
  home: string;
  state: string[];
  /** The part of `state` that the config lists. */
  listed: string[];
  settings: string[];
  providerFiles: string[];
  logins: string[];
  histories: string[];
  databases: string[];
}

export function statePathsOf(settings: Settings, id: string): StatePaths {
  const own = settings.config.acp.agents[id];
  const variables = { ...settings.variables, ...own?.env };
  const home = own?.env.HOME || homeOf(settings);
  const locate = (path: string): string => {
    const [name = "", folder = ""] =
      Object.entries(MOVED_BY).find(([, moved]) => path === moved || path.startsWith(`${moved}/`)) ?? [];
    // A child inherits the XDG variables, but not the agents' own.
    const target = name.startsWith("XDG_") ? variables[name] : own?.env[name];
    if (target && isAbsolute(target)) return join(target, relative(folder, path));
    return join((path === ".claude.json" && own?.env.CLAUDE_CONFIG_DIR) || home, path);
  };
  const known = (part: Exclude<keyof StatePaths, "home" | "listed">): string[] =>
    FOOTPRINTS.get(id)?.[part]?.map(locate) ?? [];
  const listed = (own?.state ?? []).map((path) => resolveFolder(settings, path.replace(/^~(?=\/|$)/, home)));
  const unknown = listed.filter((path) => !known("state").includes(path));
  const loginsIn = (path: string): string[] =>
    statSync(path, { throwIfNoEntry: false })?.isFile()
      ? LOGIN_NAMES.flatMap((name) => (path.endsWith(`/${name}`) ? [path] : []))
      : LOGIN_NAMES.map((name) => join(path, name));
  return {
    home,
    listed: unknown,
    state: [...known("state"), ...unknown],
    settings: [...known("settings"), ...unknown],
    providerFiles: known("providerFiles"),
    logins: [...known("logins"), ...unknown.flatMap(loginsIn)],
    histories: [...known(FOOTPRINTS.get(id)?.histories ? "histories" : "state"), ...unknown],
    databases: known("databases"),
  };
}

/** The state of every agent, since one agent's login and history are none of another's business. */
export function allAgentState(settings: Settings): string[] {
  const ids = new Set([...FOOTPRINTS.keys(), ...Object.keys(settings.config.acp.agents)]);
  return [...ids].flatMap((id) => statePathsOf(settings, id).state);
}

/** Where a path of the operator's lies in a session's own home. */
export function pathInHome({ home }: StatePaths, ownHome: string, path: string): string {
  return isWithin(home, path) ? join(ownHome, relative(home, path)) : join(ownHome, ".elsewhere", path);
}
