import { createHash } from "node:crypto";
import { realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { Worktree } from "../../domain/session.ts";
import { isMissing, withFile } from "../../workspace/files/files.ts";
import { isWithin } from "../../workspace/files/paths.ts";
import { leftoversIn } from "../../workspace/git/leftovers.ts";
import { gitInside, type Repository } from "../../workspace/git/worktree-git.ts";

/** At any depth, as the packages of a workspace have their own. */
const MANIFESTS = [
  ...["package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-*.yaml", "bun.lockb", ".npmrc", ".yarnrc*"],
  ...["pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*.txt", "Pipfile"],
  ...["go.mod", "go.sum", "go.work", "Cargo.toml", "pom.xml", "*.gradle", "*.gradle.kts", "*.versions.toml"],
  ...["composer.json", "Gemfile", "*.gemspec", "mix.exs", "*.csproj", "*.lock", "patches/*.patch"],
];
const INSTALLED = ["node_modules", ".venv"];

/** Changes when the command does, or a file that it installs from: a manifest, a lock file, or one that it names. */
export async function fingerprintOf(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  command: string,
): Promise<string> {
  const git = await gitInside(settings, worktree, repository);
  const listed = await git.run(["ls-files", "-z", "--cached", "--others", "--exclude-standard", ...inputsOf(command)]);
  const root = await realpath(worktree.path);
  const parts = [command];
  for (const name of [...new Set(listed.split("\0").filter(Boolean))].sort()) {
    const digest = await digestOf(root, name);
    if (digest) parts.push(`${name} ${digest}`);
  }
  return idFrom(parts.join("\n"));
}

/** Whether the work since the commit `from` has touched a file that the command installs from. */
export async function hasChangedInputs(
  settings: Settings,
  worktree: Worktree,
  repository: Repository,
  { setup = "", copy }: Project,
  from: string,
): Promise<boolean> {
  const git = await gitInside(settings, worktree, repository);
  const inputs = [...inputsOf(setup), ...copy.map((name) => `:(literal,exclude)${name}`)];
  if (await git.run(["diff-index", "--cached", "--name-only", from, ...inputs])) return true;
  const leftovers = await leftoversIn(worktree, repository);
  const edited = await git.run(["ls-files", "-z", "--modified", "--others", "--exclude-standard", ...inputs]);
  return edited.split("\0").some((name) => name && !leftovers.has(name));
}

/** As pathspecs. */
function inputsOf(command: string): string[] {
  const words = command.split(/[\s;&|<>()="']+/).map((word) => word.replace(/^\.\//, ""));
  const named = words.includes("make") ? [...words, "Makefile", "makefile", "GNUmakefile"] : words;
  return [
    "--",
    ...MANIFESTS.map((name) => `:(glob)**/${name}`),
    // As a pattern, the name of a folder does not stand for all that is in it.
    ...named.filter(isPlainPath).map((path) => `:(glob)${path.slice(0, -1)}[${path.at(-1)}]`),
    ...INSTALLED.map((name) => `:(glob,exclude)**/${name}/**`),
  ];
}

const isPlainPath = (word: string): boolean => /^[\w.][\w./-]*\w$/.test(word) && !word.includes("..");

/** Nothing for a file that is gone, or that a link leads out of the worktree. */
async function digestOf(root: string, name: string): Promise<string | undefined> {
  const path = await realpath(join(root, name)).catch((error: unknown) => {
    if (isMissing(error) || codeOf(error) === "ELOOP") return undefined;
    throw error;
  });
  if (!path || !isWithin(root, path) || !(await stat(path)).isFile()) return undefined;
  return withFile(path, async (file) => {
    const hash = createHash("sha256");
    for await (const chunk of file.createReadStream({ autoClose: false })) hash.update(chunk);
    return hash.digest("hex");
  });
}
