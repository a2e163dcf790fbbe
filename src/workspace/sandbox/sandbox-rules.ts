import { readdir } from "node:fs/promises";
import { join, relative } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { allWorkspaces } from "../../config/agents.ts";
import { hiddenPaths } from "../../config/hidden-paths.ts";
import { resolveFolder, type Settings } from "../../config/settings.ts";
import { createEmpty, exists } from "../files/files.ts";
import { isWithin, realWorkspace, resolveLinks } from "../files/paths.ts";
import type { Confinement, SandboxRules } from "./confinement.ts";
import { addGitRules } from "./git-rules.ts";

export const NO_RULES: SandboxRules = {
  allowWrite: [],
  denyWrite: [],
  denyRead: [],
  allowRead: [],
  mounts: [],
  gitFolders: [],
  removeAfter: [],
};

/** `ownFolders` are the session's temporary folder and caches. */
export async function sandboxRules(
  settings: Settings,
  confinement: Confinement,
  ownFolders: string[],
): Promise<SandboxRules> {
  const { workspace, worktree, rules: config, write = [], read = [], hide = [], mounts = [] } = confinement;
  const root = await realWorkspace(settings, worktree?.path ?? workspace);
  const resolveAll = (paths: string[]): Promise<string[]> => Promise.all(paths.map((path) => resolveLinks(path)));
  const dataDir = await resolveLinks(settings.dataDir);
  if (root === dataDir) throw new Refusal("The workspace is Bobbin's data folder. Give the agent another workspace.");
  const named = (paths: string[]): string[] => paths.map((path) => resolveFolder(settings, path));
  const changeable = [root, workspace, ...named(config.write), ...write];
  const writable = [root, ...ownFolders, ...(await openedPaths([...named(config.write), ...write], changeable))];
  const ownFiles = await resolveAll([settings.envFile, settings.configFile]);
  // Only what exists can be mounted over, and Bobbin reads an empty .env or config as none.
  for (const file of ownFiles) if (writable.some((folder) => isWithin(folder, file))) await createEmpty(file);
  const otherWorkspaces = (await resolveAll(allWorkspaces(settings))).filter((folder) => !isWithin(root, folder));

  const rules: SandboxRules = {
    allowWrite: writable,
    denyWrite: [...ownFiles],
    denyRead: [dataDir, ...ownFiles, ...otherWorkspaces, ...hiddenPaths(settings, config), ...hide],
    allowRead: [...writable, ...(await openedPaths([...named(config.read), ...read], changeable))],
    mounts: [...mounts],
    gitFolders: [],
    removeAfter: [],
  };
  // On Linux, what is hidden cannot be written either.
  if (process.platform !== "linux" && !writable.some((path) => isWithin(dataDir, path) && !ownFolders.includes(path))) {
    rules.denyWrite.push(
      ...(await readdir(dataDir)).filter((name) => name !== "sandbox").map((name) => join(dataDir, name)),
    );
  }
  await addGitRules(rules, settings, root, worktree);
  const present = await Promise.all(rules.denyWrite.map(exists));
  return { ...rules, denyWrite: rules.denyWrite.filter((_, index) => present[index]) };
}

/** Their real paths. One inside a folder that the session can change could be its link to anywhere, and is left out. */
async function openedPaths(paths: string[], changeable: string[]): Promise<string[]> {
  const opened: string[] = [];
  for (const path of paths) {
    const real = await resolveLinks(path);
    const around = changeable.filter((folder) => folder !== path && isWithin(folder, path));
    const expected = await Promise.all(
      around.map(async (folder) => join(await resolveLinks(folder), relative(folder, path))),
    );
    if (expected.every((place) => place === real)) opened.push(real);
  }
  return opened;
}
