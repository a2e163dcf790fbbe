import { readFileSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { allWorkspaces } from "../../config/agents.ts";
import { hiddenPaths } from "../../config/hidden-paths.ts";
import { resolveFolder, type Settings } from "../../config/settings.ts";
import { isUrl } from "../../domain/project.ts";
import { createEmpty } from "../files/files.ts";
import { isWithin, realWorkspace, resolveLinks } from "../files/paths.ts";
import { makePrivateFolder, privateFolderOf } from "../files/private-files.ts";
import type { Confinement, SandboxRules } from "./confinement.ts";
import { addGitRules } from "./git-rules.ts";
import { nameInHome } from "./home.ts";
import type { Installed } from "./installations.ts";
import { holds, realPathOf } from "./real-path.ts";
import type { SessionFolders } from "./session-folder.ts";

/** What every process of a session sees, besides what its confinement names. */
export interface Machine {
  folders: SessionFolders;
  installed: Installed;
  certificates: string[];
}

/** The rules for a process that sees only the system and its programs. */
export function baseRules({ paths, links }: Installed): SandboxRules {
  return {
    allowWrite: [],
    denyWrite: [],
    denyRead: [],
    allowRead: [...paths],
    links: new Map(links),
    mounts: [],
    gitFolders: [],
    removeAfter: [],
  };
}

export async function sandboxRules(
  settings: Settings,
  confinement: Confinement,
  { folders, installed, certificates }: Machine,
): Promise<SandboxRules> {
  const { workspace, worktree, isReadOnly, rules: config, write = [], read = [], mounts = [] } = confinement;
  const root = await realWorkspace(settings, worktree?.path ?? workspace);
  const dataDir = await resolveLinks(settings.dataDir);
  if (root === dataDir) throw new Refusal("The workspace is Bobbin's data folder. Give the agent another workspace.");

  const rules = baseRules(installed);
  const named = (paths: string[]): string[] => paths.map((path) => resolveFolder(settings, path));
  const changeable = [root, workspace, ...named(config.write), ...write];
  const opened = (paths: string[]): string[] =>
    paths.flatMap((path) => (isUnderLink(path, changeable) ? [] : (realPathOf(path, rules.links) ?? [])));
  realPathOf(workspace, rules.links);
  const writable = [root, ...opened(named(config.write))].filter((path) => !(isReadOnly && holds(root, path)));
  rules.allowWrite.push(...writable, folders.home, ...opened(write));
  rules.mounts.push(...mounts);

  const ownFiles = await Promise.all([settings.envFile, settings.configFile].map((file) => resolveLinks(file)));
  // Only what exists can be mounted over, and Bobbin reads an empty .env or config as none.
  for (const file of ownFiles) if (rules.allowWrite.some((folder) => holds(folder, file))) await createEmpty(file);
  const secret = existing([dataDir, ...ownFiles, ...hiddenPaths(settings, config), ...(confinement.hide ?? [])]);
  const othersWork = existing(workFolders(settings, confinement));
  rules.allowRead = [
    ...[...rules.allowRead, ...opened(certificates)].filter((path) => !secret.some((hidden) => holds(hidden, path))),
    ...opened([...named(config.read), ...read]),
  ];
  if (isReadOnly) rules.allowRead.push(root);
  if (isReadOnly && rules.allowWrite.some((folder) => holds(folder, root))) rules.denyWrite.push(root);
  const privateFolder = confinement.session && privateFolderOf(settings, confinement.session);
  if (privateFolder) rules.allowRead.push(await resolveLinks(await makePrivateFolder(privateFolder)));
  // Another workspace inside this one is part of it.
  rules.denyRead.push(...secret, ...othersWork.filter((folder) => !holds(root, folder)), ...existing(hostSockets()));
  rules.denyWrite.push(...ownFiles);

  // On Linux, what is hidden cannot be written either.
  if (process.platform !== "linux" && !holds(dataDir, root)) {
    const parts = (await readdir(dataDir)).filter((name) => name !== "sandbox");
    rules.denyWrite.push(...parts.map((name) => join(dataDir, name)));
  }
  await addGitRules(rules, settings, root, confinement);
  return { ...rules, denyWrite: rules.denyWrite.filter((path) => realPathOf(path)) };
}

/** The links that the session's HOME needs, so that `~/notes` in `sandbox.read` is `~/notes` inside too. */
export function linksInHome(settings: Settings, { rules }: Confinement, installed: Installed): Map<string, string> {
  const opened = [...rules.read, ...rules.write].flatMap((typed): [string, string][] => {
    const path = resolveFolder(settings, typed);
    const name = nameInHome(settings, path);
    return name && realPathOf(path) ? [[name, path]] : [];
  });
  return new Map([...installed.inHome, ...opened]);
}

const existing = (paths: string[]): string[] => paths.flatMap((path) => realPathOf(path) ?? []);

/** The workspaces and checkouts that Bobbin knows of, since one may lie inside a system folder or an installation. */
function workFolders(settings: Settings, { worktree }: Confinement): string[] {
  const sources = Object.values(settings.config.projects).map(({ source }) => source);
  const checkouts = sources.filter((source) => !isUrl(source)).map((source) => resolveFolder(settings, source));
  return [...allWorkspaces(settings), ...checkouts, ...(worktree ? [worktree.repository] : [])];
}

/** A read-only mount does not stop a connection, so a socket in a visible folder has to be covered. */
function hostSockets(): string[] {
  if (process.platform !== "linux") return [];
  const table = readFileSync("/proc/net/unix", "utf8");
  return [...new Set(table.match(/(?<= )\/.*$/gm))];
}

/** Inside a folder that the session can change, a link could be its own, and lead anywhere. */
function isUnderLink(path: string, changeable: string[]): boolean {
  return changeable.some(
    (folder) =>
      folder !== path &&
      isWithin(folder, path) &&
      realPathOf(path) !== join(realPathOf(folder) ?? folder, relative(folder, path)),
  );
}
