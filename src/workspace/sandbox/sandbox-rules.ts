import { constants, type Dirent } from "node:fs";
import { access, mkdir, readdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { codeOf, Refusal } from "../../base/errors.ts";
import { allWorkspaces } from "../../config/agents.ts";
import type { Settings } from "../../config/settings.ts";
import type { Worktree } from "../../domain/session.ts";
import { exists, isMissing, makeFolders, unlessPresent, withParentOpen } from "../files/files.ts";
import { isWithin, resolveLinks } from "../files/paths.ts";
import { BRANCH_FOLDER } from "../git/branch-names.ts";
import { repositoryOf } from "../git/worktree-git.ts";

/** How far below the workspace other repositories are looked for. */
const REPOSITORY_DEPTH = 2;
const GIT_SETTINGS = ["config", "config.worktree", "hooks", "modules", "worktrees"];

export interface SandboxRules {
  allowWrite: string[];
  denyWrite: string[];
  denyRead: string[];
  allowRead: string[];
  /** Files that must not appear. They cannot be blocked beforehand, since git fails on an empty stand-in. */
  removeAfter: string[];
}

/** `root` is the real path of the one folder that a command may write. */
export async function sandboxRules(settings: Settings, root: string, worktree?: Worktree): Promise<SandboxRules> {
  const resolveAll = (paths: string[]): Promise<string[]> => Promise.all(paths.map((path) => resolveLinks(path)));
  const dataDir = await resolveLinks(settings.dataDir);
  if (root === dataDir) throw new Refusal("The workspace is Bobbin's data folder. Give the agent another workspace.");
  const ownFiles = await resolveAll([settings.envFile, settings.configFile]);
  // Only what exists can be mounted over, and Bobbin reads an empty .env or config as none.
  for (const file of ownFiles) if (isWithin(root, file)) await createEmpty(file);
  const otherWorkspaces = (await resolveAll(allWorkspaces(settings))).filter((folder) => !isWithin(root, folder));
  const openedByLibrary = await resolveAll([
    "/tmp/claude",
    join(homedir(), ".npm/_logs"),
    join(homedir(), ".claude/debug"),
  ]);

  const rules: SandboxRules = {
    allowWrite: [root],
    denyWrite: [...ownFiles, ...[dataDir, ...openedByLibrary].filter((folder) => !isWithin(folder, root))],
    denyRead: [dataDir, ...ownFiles, ...otherWorkspaces],
    allowRead: [root],
    removeAfter: [],
  };
  await guardRepositories(rules, root, dataDir, REPOSITORY_DEPTH);
  if (worktree) await allowCommits(rules, settings, worktree);
  const present = await Promise.all(rules.denyWrite.map(exists));
  return { ...rules, denyWrite: rules.denyWrite.filter((_, index) => present[index]) };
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
