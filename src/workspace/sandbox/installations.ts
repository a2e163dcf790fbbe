import { accessSync, constants, existsSync, readdirSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import { homeOf } from "../../config/hidden-paths.ts";
import type { Settings } from "../../config/settings.ts";
import { ancestorsOf, holds, outermost, realPathOf } from "./real-path.ts";

const SYSTEM_FOLDERS = [
  ...["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/sys"],
  ...["/nix/store", "/gnu/store", "/var/cache/fontconfig", "/var/lib/ca-certificates"],
];
/** They hold installations, among much else. */
const SHARED_FOLDERS = ["/opt", "/srv", "/var", "/run", "/mnt", "/tmp"];

const PACKAGE_FILES = ["package.json", "pyproject.toml"];

/** Launchers that keep what they launch elsewhere in HOME, and the variable that moves that folder. */
const LAUNCHERS = [
  { program: "rustup", folder: ".rustup", variable: "RUSTUP_HOME" },
  { program: "volta", folder: ".volta", variable: "VOLTA_HOME" },
  { program: "pyenv", folder: ".pyenv", variable: "PYENV_ROOT" },
  { program: "asdf", folder: ".asdf", variable: "ASDF_DATA_DIR" },
  { program: "mise", folder: ".local/share/mise", variable: "MISE_DATA_DIR" },
];

/** What programs need in order to run, as real paths. */
export interface Installed {
  paths: string[];
  /** The symbolic links that lead to them, each with its target. */
  links: Map<string, string>;
  /** Those that a program looks for in its HOME, by their name there. */
  inHome: Map<string, string>;
}

/** Finds the system's folders, and the programs on PATH with their installations. */
export class Installations {
  readonly #settings: Settings;
  #last?: { key: string; installed: Installed };

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Scans again only when PATH or one of its folders has changed. */
  current(): Installed {
    const folders = (this.#settings.variables.PATH ?? "").split(delimiter).filter(isAbsolute);
    const real = folders.flatMap((folder) => realPathOf(folder) ?? []);
    const key = JSON.stringify([homeOf(this.#settings), folders, real.map((path) => [path, statSync(path).mtimeMs])]);
    if (this.#last?.key !== key) this.#last = { key, installed: scan(this.#settings, folders) };
    return this.#last.installed;
  }
}

function scan(settings: Settings, pathFolders: string[]): Installed {
  const home = homeOf(settings);
  const links = new Map<string, string>();
  const inHome = new Map<string, string>();
  const paths = new Set(SYSTEM_FOLDERS.flatMap((folder) => realPathOf(folder, links) ?? []));
  const system = [...paths];
  // Iterating a Set also visits what is added meanwhile: a linked program's folder may hold further links.
  const programFolders = new Set(pathFolders.flatMap((folder) => realPathOf(folder, links) ?? []));
  for (const folder of programFolders) {
    if (!canList(folder)) continue;
    const installation = installationOf(settings, folder) ?? (isShared(settings, folder) ? undefined : folder);
    if (installation) paths.add(installation);
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (!entry.isSymbolicLink()) continue;
      const program = realPathOf(join(folder, entry.name), links);
      if (!program || [...system, installation ?? folder].some((path) => holds(path, program))) continue;
      if (!isProgram(program)) continue;
      const needed = pathNeededBy(settings, program);
      paths.add(needed);
      if (needed !== program) programFolders.add(dirname(program));
    }
  }

  const launched = LAUNCHERS.filter(({ program }) => pathFolders.some((folder) => existsSync(join(folder, program))));
  const namedInHome = [
    ...launched.map(({ folder, variable }) => ({ name: folder, path: settings.variables[variable] })),
    // `pip install --user` puts a program's code here.
    ...(pathFolders.includes(join(home, ".local/bin")) ? pythonLibrariesIn(home) : []),
  ];
  for (const { name, path = join(home, name) } of namedInHome) {
    const real = realPathOf(path, links);
    if (real) inHome.set(name, real);
  }
  return { paths: outermost([...paths, ...inHome.values()]), links, inHome };
}

function pythonLibrariesIn(home: string): { name: string; path?: string }[] {
  const folder = join(home, ".local/lib");
  const names = canList(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.startsWith("python")).map((name) => ({ name: `.local/lib/${name}` }));
}

/** A program's installation, else its folder. In a checkout or a shared folder, only the file itself. */
function pathNeededBy(settings: Settings, program: string): string {
  const folder = dirname(program);
  const isAlone = isShared(settings, folder) || ancestorsOf(program).some((path) => isCheckout(settings, path));
  return installationOf(settings, folder) ?? (isAlone ? program : folder);
}

/** The same for a program that the operator has named, which may be run from its source: then that is its package. */
export function packageOf(settings: Settings, program: string): string {
  const isPackage = (folder: string): boolean =>
    !isShared(settings, folder) && PACKAGE_FILES.some((name) => existsSync(join(folder, name)));
  const folder = dirname(program);
  const fallback = isShared(settings, folder) ? program : folder;
  return installationOf(settings, folder) ?? ancestorsOf(program).find(isPackage) ?? fallback;
}

/** What lies around a folder of programs and belongs to them, if anything does. */
function installationOf(settings: Settings, folder: string): string | undefined {
  const packages = /^.*?\/node_modules(?=\/)/.exec(folder)?.[0];
  if (packages) return packages;
  const prefix = dirname(folder);
  if (isShared(settings, prefix)) return undefined;
  if (basename(folder) === "shims") return prefix;
  const has = (name: string): boolean => existsSync(join(prefix, name));
  const isPrefix = /^s?bin$/.test(basename(folder)) && ["lib", "lib64", "libexec"].some(has);
  // Homebrew is installed as a checkout. Any other is somebody's work.
  return isPrefix && (!has(".git") || has("Cellar")) ? prefix : undefined;
}

function isShared(settings: Settings, folder: string): boolean {
  const home = realPathOf(homeOf(settings)) ?? "/";
  return [join(home, ".local/share"), tmpdir(), ...SHARED_FOLDERS].some((path) => holds(folder, path));
}

function isCheckout(settings: Settings, folder: string): boolean {
  return !isShared(settings, folder) && existsSync(join(folder, ".git"));
}

function isProgram(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & 0o111) !== 0;
}

function canList(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return statSync(folder).isDirectory();
  } catch {
    return false;
  }
}
