import { constants, type Dirent } from "node:fs";
import { access, mkdir, readdir, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { codeOf, Refusal } from "../../base/errors.ts";
import { allWorkspaces } from "../../config/agents.ts";
import { hiddenPaths } from "../../config/hidden-paths.ts";
import { resolveFolder, type Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists, isMissing, makeFolders, unlessPresent, withParentOpen } from "../files/files.ts";
import { isWithin, realWorkspace, resolveLinks } from "../files/paths.ts";
import { BRANCH_FOLDER } from "../git/branch-names.ts";
import { repositoryOf } from "../git/worktree-git.ts";
import type { Confinement, Mount } from "./confinement.ts";

/** How far below the workspace other repositories are looked for. */
const REPOSITORY_DEPTH = 2;
const GIT_SETTINGS = ["config", "config.worktree", "hooks", "modules", "worktrees"];

export interface SandboxRules {
  allowWrite: string[];
  denyWrite: string[];
  denyRead: string[];
  allowRead: string[];
  mounts: Mount[];
  /** Files that must not appear. They cannot be blocked beforehand, since git fails on an empty stand-in. */
  removeAfter: string[];
}

export const NO_RULES: SandboxRules = {
  allowWrite: [],
  denyWrite: [],
  denyRead: [],
  allowRead: [],
  mounts: [],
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
    // What is hidden cannot be written either.
    denyWrite: [...ownFiles],
    denyRead: [dataDir, ...ownFiles, ...otherWorkspaces, ...hiddenPaths(settings, config), ...hide],
    allowRead: [...writable, ...(await openedPaths([...named(config.read), ...read], changeable))],
    mounts: [...mounts],
    removeAfter: [],
  };
  if (process.platform !== "linux" && !writable.some((path) => isWithin(dataDir, path) && !ownFolders.includes(path))) {
    rules.denyWrite.push(
      ...(await readdir(dataDir)).filter((name) => name !== "sandbox").map((name) => join(dataDir, name)),
    );
  }
  await guardRepositories(rules, root, dataDir, REPOSITORY_DEPTH);
  if (worktree) await allowCommits(rules, settings, worktree);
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

/** Git's config and hooks name programs, which the operator's own git would run outside the sandbox. */
async function guardRepositories(rules: SandboxRules, folder: string, dataDir: string, depth: number): Promise<void> {
  for (const entry of await listIfReadable(folder)) {
    const path = join(folder, entry.name);
    if (entry.name.toLowerCase() !== ".git") {
      const looksFurther = depth > 0 && entry.isDirectory() && !["node_modules", ".openclaw"].includes(entry.name);
      if (looksFurther && path !== dataDir) await guardRepositories(rules, path, dataDir, depth - 1);
    } else if (entry.isDirectory() && (await isWritable(path))) {
      await withParentOpen(join(path, "hooks"), (at) => unlessPresent(mkdir(at)));
      await createEmpty(join(path, "config"));
      await createEmpty(join(path, "config.worktree"));
      rules.denyWrite.push(...GIT_SETTINGS.map((name) => join(path, name)));
      // It would send git to another folder for its config.
      rules.removeAfter.push(join(path, "commondir"));
    } else {
      rules.denyWrite.push(path);
    }
  }
}

/** A commit writes the worktree's index, new loose objects, and its branch, whose lock file lies beside it. */
async function allowCommits(rules: SandboxRules, settings: Settings, worktree: Worktree): Promise<void> {
  const { commonDir, ownDir } = await repositoryOf(settings, worktree);
  const shared = ["objects", `refs/heads/${BRANCH_FOLDER}`, `logs/refs/heads/${BRANCH_FOLDER}`].map((name) =>
    join(commonDir, name),
  );
  for (const folder of shared) await makeFolders(folder);
  await createEmpty(join(ownDir, "config.worktree"));
  rules.allowRead.push(commonDir);
  rules.allowWrite.push(ownDir, ...shared);
  // The library mounts the readable folder over the writable ones in it. Hiding these makes it mount them again, on top.
  if (process.platform === "linux") rules.denyRead.push(ownDir, ...shared);
  rules.denyWrite.push(
    ...["commondir", "gitdir", "config.worktree"].map((name) => join(ownDir, name)),
    ...["objects/info", "objects/pack"].map((name) => join(commonDir, name)),
  );
}

function createEmpty(file: string): Promise<void> {
  return withParentOpen(file, (at) => unlessPresent(writeFile(at, "", { flag: "wx" })));
}

async function listIfReadable(folder: string): Promise<Dirent[]> {
  try {
    return await readdir(folder, { withFileTypes: true });
  } catch (error) {
    if (isMissing(error) || codeOf(error) === "EACCES") return [];
    throw error;
  }
}

function isWritable(folder: string): Promise<boolean> {
  return access(folder, constants.W_OK).then(
    () => true,
    () => false,
  );
}
