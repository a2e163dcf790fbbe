import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { quote } from "../../base/text.ts";
import { unlessAborted } from "../../base/waiting.ts";
import { addressesOf, forgeSettingsOf } from "../../config/forge.ts";
import { resolveFolder, type Settings } from "../../config/settings.ts";
import { isUrl, type Project } from "../../domain/project.ts";
import { exists } from "../../workspace/files/files.ts";
import { resolveLinks } from "../../workspace/files/paths.ts";
import { Git } from "../../workspace/git/git.ts";
import { fetchLfsObjects } from "../../workspace/git/lfs.ts";
import { fetchMissingObjects } from "../../workspace/git/partial-clone.ts";
import { fetchSubmodules, submodulesIn } from "../../workspace/git/submodule-store.ts";
import { currentBranch } from "../../workspace/git/worktree-base.ts";
import { withLogin } from "./stored-logins.ts";

/** How git finds the bot's own login and signing key. No session's process gets these. */
const LOGIN_VARIABLE =
  /^(SSH_AUTH_SOCK|GIT_SSH|GIT_SSH_COMMAND|GIT_ASKPASS|GIT_SSL_CAINFO|GH_TOKEN|GITHUB_TOKEN|GNUPGHOME)$/;

/** Two fetches at once would fight over a ref's lock. */
const checkouts = new KeyedMutex();

interface Host {
  settings: Settings;
}

export interface Base {
  /** Its short name, such as `main`. */
  branch: string;
  commit: string;
  /** The remote's name, if the checkout has one. */
  remote?: string;
}

/** The source without the login that a URL may hold. */
export const shownSource = ({ source }: Pick<Project, "source">): string => source.replace(/(?<=:\/\/)[^/]*@/, "");

/** Over SSH, what stands before the `@` is only a user's name. */
export const holdsLogin = (url: string): boolean => /^https?:\/\/[^/]*@/i.test(url);

/** A confined session can read the clone's config, so a login in the URL stays out of it. */
const storedUrlOf = (project: Project): string => (holdsLogin(project.source) ? shownSource(project) : project.source);

/** Git's settings for one command. In its environment they are on no command line, and no helper stores them. */
function loginConfigOf(settings: Settings, project: Project): string {
  const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const setting = (key: string, value: string): string => `${quoted(key)}=${quoted(value)}`;
  if (holdsLogin(project.source)) return setting(`url.${project.source}.insteadOf`, storedUrlOf(project));
  const forge = forgeSettingsOf(settings, project);
  if (!forge) return "";
  const login = Buffer.from(`x-access-token:${forge.token}`).toString("base64");
  return setting(`http.${addressesOf(forge).git}/.extraHeader`, `Authorization: Basic ${login}`);
}

async function openWithLogin(settings: Settings, project: Project, cwd: string, signal?: AbortSignal): Promise<Git> {
  const login = Object.entries(settings.variables).flatMap(([name, value]): [string, string][] =>
    value && LOGIN_VARIABLE.test(name) ? [[name, value]] : [],
  );
  return Git.open(
    settings,
    cwd,
    {
      ...Object.fromEntries(login),
      GIT_CONFIG_PARAMETERS: loginConfigOf(settings, await withLogin(settings, project)),
      GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
    },
    signal,
  );
}

/** Git in the project's checkout, which may use the network with the bot's own login. */
export async function networkGit(host: Host, project: Project, signal?: AbortSignal): Promise<Git> {
  return openWithLogin(host.settings, project, await checkoutOf(host, project), signal);
}

function unreachable(project: Project, stderr: string): Refusal {
  const [cause = ""] = stderr.trim().split("\n");
  return new Refusal(
    `Bobbin could not fetch ${quote(project.id)}: ${quote(cause, 200)}. Check the remote's address and the bot's git login, then try again.`,
  );
}

/** The person's checkout, or Bobbin's clone of a URL, which is made at first use. */
export async function checkoutOf({ settings }: Host, project: Project): Promise<string> {
  if (!isUrl(project.source)) return requireCheckout(settings, project);
  const folder = await cloneFolderOf(settings, project);
  if (!(await exists(folder))) await checkouts.run(folder, () => clone(settings, project, folder));
  return folder;
}

export async function cloneFolderOf(settings: Settings, project: Project): Promise<string> {
  const name = `${project.id}-${idFrom(storedUrlOf(project)).slice(0, 8)}`;
  return join(await resolveLinks(settings.dataDir), "projects", name);
}

async function requireCheckout(settings: Settings, project: Project): Promise<string> {
  const folder = await resolveLinks(resolveFolder(settings, project.source));
  if (await exists(join(folder, ".git"))) return folder;
  const problem = (await exists(folder)) ? "is not the top of a git checkout" : "does not exist";
  throw new Refusal(
    `${quote(folder)} ${problem}. Give ${quote(project.id)} a checkout or a git URL as its \`source\`.`,
  );
}

async function clone(settings: Settings, project: Project, folder: string): Promise<void> {
  if (await exists(folder)) return;
  const unfinished = `${folder}.unfinished`;
  await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
  await rm(unfinished, { recursive: true, force: true });
  const git = await openWithLogin(settings, project, dirname(folder));
  const { code, stderr } = await git.attempt([
    "clone",
    "--quiet",
    "--no-checkout",
    "--",
    storedUrlOf(project),
    unfinished,
  ]);
  if (code !== 0) throw unreachable(project, stderr);
  await rename(unfinished, folder);
}

/** `origin`, else the first one. */
export async function remoteOf(git: Git): Promise<string | undefined> {
  const remotes = (await git.run(["remote"])).split("\n").filter(Boolean);
  return remotes.includes("origin") ? "origin" : remotes[0];
}

/** The base as it is now. It changes no file and no local branch of the checkout. */
export async function fetchBase(host: Host, project: Project, signal?: AbortSignal): Promise<Base> {
  const git = await networkGit(host, project, signal);
  const remote = await remoteOf(git);
  const branch = project.base ?? (await defaultBranch(git, project, remote));
  const commit = await fetchRef(git, project, { branch, remote });
  if (commit) {
    await oneAtATime(git, async () => {
      await fetchContent(git, remote, commit);
      // One that is out of reach stays empty, which the card says. Many a task does not need it.
      await fetchSubmodules(git, remote, await submodulesIn(git, commit));
    });
    return { branch, commit, remote };
  }
  throw new Refusal(
    `${quote(project.id)} has no branch ${quote(branch)}${remote ? ` on ${quote(remote)}` : " with a commit"}. Make it, or set the project's \`base\`.`,
  );
}

/** The commit that the branch is at now, if there is such a branch. */
export async function fetchBranch(
  host: Host,
  project: Project,
  branch: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const git = await networkGit(host, project, signal);
  const remote = await remoteOf(git);
  const commit = await fetchRef(git, project, { branch, remote });
  if (commit) await oneAtATime(git, () => fetchContent(git, remote, commit));
  return commit;
}

/** A stop does not wait for the fetches ahead. */
function oneAtATime<T>({ cwd, signal }: Git, fetch: () => Promise<T>): Promise<T> {
  const fetched = checkouts.run(cwd, fetch);
  return signal ? unlessAborted(fetched, signal) : fetched;
}

/** What a fetch leaves out and a worktree needs. */
async function fetchContent(git: Git, remote: string | undefined, commit: string): Promise<void> {
  if (!remote) return;
  await fetchMissingObjects(git, remote, commit);
  await fetchLfsObjects(git, remote, commit);
}

function fetchRef(git: Git, project: Project, { branch, remote }: Omit<Base, "commit">): Promise<string | undefined> {
  const ref = baseRefOf({ branch, remote });
  return oneAtATime(git, async () => {
    if (remote) {
      const options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];
      const refspec = `+refs/heads/${branch}:${ref}`;
      // Even in a partial clone, new commits come whole: Bobbin compares them with no network.
      const { code, stderr } = await git.attempt(["fetch", ...options, "--no-filter", "--", remote, refspec]);
      if (code !== 0 && stderr.includes("couldn't find remote ref")) return undefined;
      if (code !== 0) throw unreachable(project, stderr);
    }
    return git.commitOf(ref);
  });
}

export function baseRefOf({ branch, remote }: Omit<Base, "commit">): string {
  return remote ? `refs/remotes/${remote}/${branch}` : `refs/heads/${branch}`;
}

async function defaultBranch(git: Git, project: Project, remote: string | undefined): Promise<string> {
  const listed = remote ? await git.attempt(["ls-remote", "--symref", "--", remote, "HEAD"]) : undefined;
  if (listed && listed.code !== 0) throw unreachable(project, listed.stderr);
  const name = /^ref: (\S+)\tHEAD$/m.exec(listed?.stdout ?? "")?.[1] ?? (await currentBranch(git));
  if (!name) throw new Refusal(`The checkout of ${quote(project.id)} is on no branch. Set the project's \`base\`.`);
  return name.replace(/^refs\/heads\//, "");
}
