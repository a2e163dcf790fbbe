import { mkdir, readdir, stat, symlink, utimes } from "node:fs/promises";
import { join } from "node:path";
import { idFrom } from "../../base/ids.ts";
import { homeOf } from "../../config/hidden-paths.ts";
import type { Settings } from "../../config/settings.ts";
import { exists, removeTree, replaceFile, unlessMissing, unlessPresent, withParentOpen } from "../files/files.ts";
import { resolveLinks } from "../files/paths.ts";

/** Git's lowest level of config, so that a commit works where nobody has set a name. */
const GIT_DEFAULTS = "[user]\nname = Bobbin\nemail = bobbin@localhost\n[include]\npath = /etc/gitconfig\n";

export const REFUSED_HOSTS_FILE = "refused-hosts";

function sessionsFolder({ dataDir }: Settings): Promise<string> {
  return resolveLinks(join(dataDir, "sandbox/sessions"));
}

/** The real path of a session's private folder. A confined process sees only the parts that it is given. */
export async function sessionFolder(settings: Settings, owner: string): Promise<string> {
  return join(await sessionsFolder(settings), idFrom(owner).slice(0, 16));
}

/** Makes the session's temporary folder and caches, and the variables that send programs there. */
export async function prepareCaches(
  settings: Settings,
  owner: string,
  online: boolean,
): Promise<{ write: string[]; env: Record<string, string> }> {
  const folder = await sessionFolder(settings, owner);
  const [temporary, cache] = [join(folder, "tmp"), join(folder, "cache")];
  await Promise.all([temporary, cache].map((path) => mkdir(path, { recursive: true, mode: 0o700 })));
  await utimes(folder, new Date(), new Date());
  const gitDefaults = join(cache, "gitconfig");
  if (!(await exists(gitDefaults))) await replaceFile(gitDefaults, GIT_DEFAULTS);
  const env = {
    TMPDIR: temporary,
    XDG_CACHE_HOME: cache,
    GIT_CONFIG_SYSTEM: gitDefaults,
    npm_config_cache: join(cache, "npm"),
    PIP_CACHE_DIR: join(cache, "pip"),
    GOCACHE: join(cache, "go-build"),
  };
  // With no network, what the operator has downloaded is worth more than an empty folder.
  return { write: [temporary, cache], env: online ? { ...env, ...(await downloadFolders(settings, cache)) } : env };
}

async function downloadFolders(settings: Settings, cache: string): Promise<Record<string, string>> {
  const cargo = join(cache, "cargo");
  if (!(await exists(cargo))) {
    await unlessPresent(mkdir(cargo));
    const config = join(homeOf(settings), ".cargo/config.toml");
    await withParentOpen(join(cargo, "config.toml"), (at) => unlessPresent(symlink(config, at)));
  }
  return {
    CARGO_HOME: cargo,
    GOPATH: join(cache, "go"),
    // Go's downloads are otherwise read-only, and could not be pruned.
    GOFLAGS: "-modcacherw",
    GRADLE_USER_HOME: join(cache, "gradle"),
    YARN_GLOBAL_FOLDER: join(cache, "yarn-global"),
    BUN_INSTALL_CACHE_DIR: join(cache, "bun"),
  };
}

/** Removes the temporary files and caches of the sessions that last started a process before `olderThan`. */
export async function pruneCaches(settings: Settings, olderThan: number, inUse: string[]): Promise<void> {
  const parent = await sessionsFolder(settings);
  const kept = await Promise.all(inUse.map((owner) => sessionFolder(settings, owner)));
  for (const name of (await unlessMissing(readdir(parent))) ?? []) {
    const folder = join(parent, name);
    if (kept.includes(folder) || (await stat(folder)).mtimeMs >= olderThan) continue;
    const parts = await readdir(folder);
    const disposable = parts.filter((part) => ["tmp", "cache", REFUSED_HOSTS_FILE].includes(part));
    for (const part of disposable) await removeTree(join(folder, part));
    if (disposable.length === parts.length) await removeTree(folder);
  }
}
