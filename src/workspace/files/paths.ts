import { lstat, mkdir, readlink, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { codeOf, Refusal } from "../../base/errors.ts";
import { quote, unquote } from "../../base/text.ts";
import { type Agent, agentOf, allWorkspaces } from "../../config/agents.ts";
import { hiddenPaths } from "../../config/hidden-paths.ts";
import { isSandboxed, workspaceOf } from "../../config/session-settings.ts";
import { resolveFolder, resolvePath, type Settings } from "../../config/settings.ts";
import type { Session } from "../../domain/session.ts";
import { unlessMissing } from "./files.ts";
import { privateFolderOf } from "./private-files.ts";

const MOST_LINKS = 40;

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "has a file where a folder should be",
  EISDIR: "is a folder",
  EACCES: "is closed to Bobbin by its permissions",
  EPERM: "is closed to Bobbin by its permissions",
  EROFS: "is on a read-only disk",
  ENOSPC: "cannot be written: the disk is full",
  ELOOP: "leads through too many links",
  ENAMETOOLONG: "is too long a name",
  ENXIO: "is not a regular file",
  ERR_INVALID_ARG_VALUE: "is not a valid path",
};

/** Turns the system's complaints about a path into a refusal that names it as it was typed. */
export async function withPathErrors<T>(typed: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const problem = FILE_PROBLEMS[String(codeOf(error))];
    throw problem ? new Refusal(`${quote(typed)} ${problem}.`, { cause: error }) : error;
  }
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split(sep)[0] !== "..";
}

export function worktreesFolder({ dataDir }: Settings): string {
  return join(dataDir, "worktrees");
}

/** Where a path leads, also when it does not exist yet or is a dangling link. */
export async function resolveLinks(path: string, linksFollowed = 0): Promise<string> {
  const real = await unlessMissing(realpath(path));
  if (real !== undefined) return real;
  const parent = await resolveLinks(dirname(path), linksFollowed);
  const located = join(parent, basename(path));
  if (!(await unlessMissing(lstat(located)))?.isSymbolicLink()) return located;
  if (linksFollowed >= MOST_LINKS) throw new Refusal(`${quote(path)} leads through too many links.`);
  return resolveLinks(resolve(parent, await readlink(located)), linksFollowed + 1);
}

/** A session's folder with links resolved. It may be a subfolder, which an agent further up could swap for a link. */
export async function realWorkspace(settings: Settings, workspace: string): Promise<string> {
  const real = await resolveLinks(workspace);
  if (real === workspace) return real;
  const worktrees = worktreesFolder(settings);
  const [worktree = ""] = relative(worktrees, workspace).split(sep);
  for (const root of isWithin(worktrees, workspace) ? [join(worktrees, worktree)] : allWorkspaces(settings)) {
    const realRoot = await resolveLinks(root);
    if ((isWithin(root, workspace) || isWithin(realRoot, workspace)) && isWithin(realRoot, real)) return real;
  }
  throw new Refusal(`The session's folder ${quote(workspace)} is now a link that leaves its workspace.`);
}

/** Letter case is ignored, as some file systems ignore it. */
async function belongsToBobbin(settings: Settings, root: string, path: string): Promise<boolean> {
  const folded = async (own: string): Promise<string> => (await resolveLinks(own)).toLowerCase();
  const target = path.toLowerCase();
  if (isWithin(await folded(settings.envFile), target) || isWithin(await folded(settings.configFile), target))
    return true;
  const dataDir = await folded(settings.dataDir);
  return isWithin(dataDir, target) && isWithin(root.toLowerCase(), dataDir);
}

/** A folder that Bobbin may not enter is hidden already. */
function resolveUnlessClosed(path: string): Promise<string> {
  return resolveLinks(path).catch((error: unknown) => {
    if (codeOf(error) !== "EACCES") throw error;
    return path;
  });
}

/** As for a command: hidden, unless the workspace or an opened path lies between the hidden one and it. */
async function isHiddenInSandbox(settings: Settings, { sandbox }: Agent, root: string, path: string): Promise<boolean> {
  const target = path.toLowerCase();
  const hidden = await Promise.all(hiddenPaths(settings, sandbox).map(resolveUnlessClosed));
  // An opened path in the workspace is taken as written, since the agent could make it a link.
  const opened = await Promise.all(
    [...sandbox.read, ...sandbox.write]
      .map((place) => resolveFolder(settings, place))
      .map((place) => (isWithin(root, place) ? place : resolveLinks(place))),
  );
  return hidden.some(
    (place) =>
      isWithin(place.toLowerCase(), target) &&
      ![root, ...opened].some((open) => isWithin(place, open) && isWithin(open, path)),
  );
}

/** Whose file tools these are. */
export interface FileScope {
  settings: Settings;
  workspace: string;
  /** Of its private thread or DM. It may read there too. */
  privateFolder?: string;
  agent?: Agent;
  sandboxed?: boolean;
}

export function fileScopeOf(settings: Settings, session: Session): FileScope & { agent: Agent; sandboxed: boolean } {
  return {
    settings,
    workspace: workspaceOf(settings, session),
    privateFolder: privateFolderOf(settings, session),
    agent: agentOf(settings, session.agentId),
    sandboxed: isSandboxed(settings, session),
  };
}

/** The entry of `skills.dirs` that holds `path`. One in a workspace is taken as written: an agent could make it a link. */
async function skillsFolderOf(settings: Settings, path: string): Promise<string | undefined> {
  const workspaces = allWorkspaces(settings);
  const folders = settings.config.skills.dirs
    .map((dir) => resolveFolder(settings, dir))
    .map((dir) => (workspaces.some((root) => isWithin(root, dir)) ? dir : resolveUnlessClosed(dir)));
  return (await Promise.all(folders)).find((folder) => isWithin(folder, path));
}

export interface Confined {
  /** Absolute, with links resolved. */
  path: string;
  /** The same from the workspace. */
  relative: string;
}

/** The place that a file tool may use for `typed`, or a refusal. */
export function confine(
  { settings, workspace, privateFolder, agent, sandboxed }: FileScope,
  typed: string,
  access: "read" | "write",
): Promise<Confined> {
  return withPathErrors(typed, async () => {
    const root = await realWorkspace(settings, workspace);
    const named = resolvePath(root, typed);
    const path = await resolveLinks(named);
    if (access === "read" && privateFolder && isWithin(await resolveLinks(privateFolder), path))
      return { path, relative: path };
    const opened = isWithin(root, path) ? root : access === "read" && (await skillsFolderOf(settings, path));
    if (!opened) throw new Refusal(`${quote(typed)} is outside the workspace ${quote(workspace)}.`);
    if (await belongsToBobbin(settings, opened, path)) {
      throw new Refusal(`${quote(typed)} is part of Bobbin's own settings or data, which tools never touch.`);
    }
    if (sandboxed && agent && (await isHiddenInSandbox(settings, agent, opened, path))) {
      throw new Refusal(`${quote(typed)} is hidden from a sandboxed session. \`sandbox.read\` in the config opens it.`);
    }
    // Both spellings count: `.git/hooks` may be a link to an ordinary folder.
    if (access === "write" && [named, path].some((spelling) => /(^|\/)\.git(\/|$)/i.test(spelling))) {
      throw new Refusal(`${quote(typed)} is git's own. Use git commands instead.`);
    }
    return { path, relative: relative(root, path) };
  });
}

/** An existing folder inside a configured workspace or `alsoAllowed`, with links resolved. */
export function resolveCwd(settings: Settings, typed: string, base: string, alsoAllowed?: string): Promise<string> {
  return withPathErrors(typed, async () => {
    const folder = await resolveLinks(resolvePath(base, unquote(typed)));
    const allowed = [...allWorkspaces(settings), ...(alsoAllowed ? [alsoAllowed] : [])];
    const roots = (await Promise.all(allowed.map((root) => resolveLinks(root)))).filter((root) =>
      isWithin(root, folder),
    );
    if (roots.length === 0) {
      const line = `agents: { defaults: { workspace: ${JSON.stringify(folder)} } }`;
      throw new Refusal(
        `${quote(folder)} is outside every configured workspace. To allow it, put ${quote(line, 400)} in ${quote(settings.configFile)}, or make it the workspace of an agent or a channel.`,
      );
    }
    const closed = await Promise.all(roots.map((root) => belongsToBobbin(settings, root, folder)));
    if (closed.every(Boolean)) throw new Refusal(`${quote(folder)} holds Bobbin's own data. Choose another folder.`);
    if (roots.includes(folder) && isWithin(await resolveLinks(settings.dataDir), folder)) {
      await ensureWorkspace(settings, folder);
    }
    if (!(await stat(folder)).isDirectory()) throw new Refusal(`${quote(folder)} is a file. Name a folder.`);
    return folder;
  });
}

/** Creates a folder that is Bobbin's to create. A missing one elsewhere is more likely a typo or an unmounted disk. */
export function ensureWorkspace(settings: Settings, folder: string): Promise<void> {
  return withPathErrors(folder, async () => {
    const real = await realWorkspace(settings, folder);
    const stats = await unlessMissing(stat(real));
    if (stats?.isDirectory()) return;
    if (!stats && isWithin(await resolveLinks(settings.dataDir), real)) {
      await mkdir(real, { recursive: true, mode: 0o700 });
      return;
    }
    const setting = settingThatNames(settings, folder);
    const fix = setting ? `correct ${setting} in ${quote(settings.configFile)}` : "start a session in another folder";
    throw new Refusal(
      `The workspace ${quote(folder)} ${stats ? "is not a folder" : "does not exist"}. Create it, or ${fix}.`,
    );
  });
}

function settingThatNames({ config, configFile }: Settings, folder: string): string | undefined {
  const settings = [
    { key: "agents.defaults", ...config.agents.defaults },
    ...config.agents.list.map((agent, index) => ({ key: `agents.list.${index}`, ...agent })),
    ...Object.entries(config.channels.discord.guilds ?? {}).flatMap(([guildId, { channels }]) =>
      Object.entries(channels).map(([id, channel]) => ({
        key: `channels.discord.guilds.${guildId}.channels.${id}`,
        ...channel,
      })),
    ),
  ];
  const found = settings.find(({ workspace }) => workspace && resolvePath(dirname(configFile), workspace) === folder);
  return found && `${found.key}.workspace`;
}
