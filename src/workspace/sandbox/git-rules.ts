import { constants, type Dirent } from "node:fs";
import { access, lstat, mkdir, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import type { Settings } from "../../config/settings.ts";
import { createEmpty, exists, isMissing, makeFolders, unlessPresent, withParentOpen } from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";
import { BRANCH_FOLDER } from "../git/branch-names.ts";
import { configFilesIn, submoduleConfigsIn, withoutLogins } from "../git/logins.ts";
import { keepText } from "../git/private/layout.ts";
import { MOUNTED_FOLDERS } from "../git/private/prepare.ts";
import type { GitFolder, Layout } from "../git/private/private-git.ts";
import { hasReftable } from "../git/private/refs.ts";
import { statsOf, textOf } from "../git/private/untrusted-files.ts";
import { repositoryOf } from "../git/worktree-git.ts";
import type { Confinement, Mount, SandboxRules } from "./confinement.ts";

/** How far below the workspace other repositories are looked for. */
const REPOSITORY_DEPTH = 2;
const GIT_SETTINGS = ["config", "config.worktree", "hooks", "modules", "worktrees"];

/** Git's config and hooks name programs, which the operator's own git would run outside the sandbox. */
export async function addGitRules(
  rules: SandboxRules,
  settings: Settings,
  root: string,
  { worktree, isReadOnly }: Pick<Confinement, "worktree" | "isReadOnly">,
): Promise<void> {
  for (const path of await findDotGits(root, rules.denyRead, REPOSITORY_DEPTH)) {
    const takesCommits = (await lstat(path)).isDirectory() && (await isWritable(path));
    if (takesCommits && process.platform !== "linux") {
      await guardSettings(rules, path);
      continue;
    }
    rules.denyWrite.push(path);
    if (takesCommits && (await isOrdinary(path)))
      rules.gitFolders.push({ ownDir: path, commonDir: path, checkout: dirname(path) });
    await hideGitLogins(rules, settings, path);
  }
  if (!worktree) return;
  const { commonDir, ownDir } = await repositoryOf(settings, worktree);
  const folder = { commonDir, ownDir, checkout: worktree.repository, branch: worktree.branch };
  if (process.platform !== "linux")
    return isReadOnly ? void rules.allowRead.push(commonDir) : allowCommits(rules, folder);
  rules.denyWrite.push(commonDir);
  if (await isOrdinary(commonDir)) rules.gitFolders.push(folder);
  else rules.allowRead.push(commonDir);
  await hideGitLogins(rules, settings, rules.gitFolders.includes(folder) ? ownDir : commonDir);
}

/** Puts a private git folder in the place of the real one. */
export function mountsOf({ ownDir, commonDir, copy, view, shared, hooks }: Layout, isReadOnly = false): Mount[] {
  const modules = join(ownDir, "modules");
  const hasModules = statsOf(modules)?.isDirectory();
  const mounted = MOUNTED_FOLDERS.filter((name) => statsOf(join(commonDir, name))?.isDirectory());
  return [
    ...[view, shared, hooks].map((path) => ({ source: path, target: path, writable: false })),
    ...mounted.map((name) => ({ source: join(commonDir, name), target: join(view, name), writable: false })),
    { source: copy, target: ownDir, writable: !isReadOnly && !hasReftable(commonDir) },
    ...(hasModules ? [{ source: modules, target: modules, writable: false }] : []),
  ];
}

async function findDotGits(folder: string, hidden: string[], depth: number): Promise<string[]> {
  const found = (await listIfReadable(folder)).map((entry) => {
    const path = join(folder, entry.name);
    if (hidden.includes(path)) return [];
    if (entry.name.toLowerCase() === ".git") return [path];
    const looksFurther = depth > 0 && entry.isDirectory() && !["node_modules", ".openclaw"].includes(entry.name);
    return looksFurther ? findDotGits(path, hidden, depth - 1) : [];
  });
  return (await Promise.all(found)).flat();
}

/** It keeps refs of its own. */
async function isOrdinary(gitDir: string): Promise<boolean> {
  const [head, borrows] = await Promise.all(["HEAD", "commondir"].map((name) => exists(join(gitDir, name))));
  return head === true && !borrows;
}

/** macOS has no mounts, so there git writes the real folder, less its settings. */
async function guardSettings(rules: SandboxRules, gitDir: string): Promise<void> {
  await withParentOpen(join(gitDir, "hooks"), (at) => unlessPresent(mkdir(at)));
  await createEmpty(join(gitDir, "config"));
  await createEmpty(join(gitDir, "config.worktree"));
  rules.denyWrite.push(...GIT_SETTINGS.map((name) => join(gitDir, name)));
  // It would send git to another folder for its config.
  rules.removeAfter.push(join(gitDir, "commondir"));
}

/** On macOS: a commit writes the worktree's index, new loose objects, and its branch with a lock file beside it. */
async function allowCommits(rules: SandboxRules, { commonDir, ownDir, branch }: Required<GitFolder>): Promise<void> {
  for (const folder of ["refs", "logs/refs"]) await makeFolders(join(commonDir, folder, "heads", BRANCH_FOLDER));
  await createEmpty(join(ownDir, "config.worktree"));
  const shared = ["objects", `refs/heads/${branch}`, `refs/heads/${branch}.lock`, `logs/refs/heads/${branch}`];
  rules.allowRead.push(commonDir);
  rules.allowWrite.push(ownDir, ...shared.map((name) => join(commonDir, name)));
  rules.denyWrite.push(
    ...["commondir", "gitdir", "config.worktree", "modules"].map((name) => join(ownDir, name)),
    ...["objects/info", "objects/pack"].map((name) => join(commonDir, name)),
  );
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

/** For git configs that the sandbox shows in place: each that holds a login is covered by a copy without it. */
async function hideGitLogins(rules: SandboxRules, settings: Settings, gitDir: string): Promise<void> {
  if (process.platform !== "linux" || !statsOf(gitDir)?.isDirectory()) return;
  // A private git folder has a config of its own, and shows only the submodules in place.
  const isPrivate = rules.gitFolders.some(({ ownDir }) => ownDir === gitDir);
  for (const file of await (isPrivate ? submoduleConfigsIn(gitDir) : configFilesIn(gitDir))) {
    const text = (await textOf(file)) ?? "";
    const clean = withoutLogins(text);
    if (clean === text) continue;
    const folder = await resolveLinks(join(settings.dataDir, "sandbox/git-configs"));
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const source = join(folder, idFrom(file).slice(0, 16));
    await keepText(source, clean);
    rules.mounts.push({ source, target: file, writable: false });
  }
}
