import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { homeOf } from "../../config/hidden-paths.ts";
import type { Settings } from "../../config/settings.ts";
import type { Project } from "../../domain/project.ts";
import type { Session, Worktree } from "../../domain/session.ts";
import type { CreateHostFeature, HostContext } from "../../host/lifecycle/feature.ts";
import { exists, unlessMissing } from "../../workspace/files/files.ts";
import { Git } from "../../workspace/git/git.ts";
import { configFilesIn, loginsIn } from "../../workspace/git/logins.ts";
import { statsOf } from "../../workspace/git/private/untrusted-files.ts";
import { findInTree } from "../../workspace/git/search-tree.ts";
import { LOGINS } from "./contract.ts";
import { secretsAt } from "./copy-secrets.ts";
import { findProject } from "./registry.ts";
import { removeLogin, storeLogin, withLogin, withoutLogin } from "./stored-logins.ts";

/**
 * Adds a checkout's git logins to the secrets, and those in its project's `copy` files that the base does not hold.
 * Only the checkout's files count: in the worktree's, an agent could name any text a secret.
 */
export async function learnSecrets(
  settings: Settings,
  project: Project | undefined,
  { repository, base }: Pick<Worktree, "repository" | "base">,
): Promise<void> {
  const gitDir = join(repository, ".git");
  if (!(await exists(gitDir))) return;
  const own = statsOf(gitDir)?.isDirectory() ? await configFilesIn(gitDir) : [];
  for (const file of [...own, join(homeOf(settings), ".gitconfig")])
    settings.secrets.include(loginsIn((await unlessMissing(readFile(file, "utf8"))) ?? ""));
  if (!project) return;
  await withLogin(settings, project);
  const named = await Promise.all(project.copy.map((name) => secretsAt(join(repository, name))));
  const fresh = settings.secrets.newAmong(named.flat());
  const inBase = await findInTree(await Git.open(settings, repository), base, fresh);
  settings.secrets.include(fresh.filter((value) => !inBase.has(value)));
}

/** Call it before showing a worktree's files. Secrets are not stored, so a new process knows none of these. */
export async function learnSecretsOf(
  host: HostContext,
  { project, worktree }: Pick<Session, "project" | "worktree">,
): Promise<void> {
  if (worktree) await learnSecrets(host.settings, await findProject(host, project), worktree);
}

/** Formats 1 and 2 stored a URL with its login. No migration can move that: the file belongs on the project's worker. */
async function moveLoginsOutOfStore({ settings, store, worker }: HostContext): Promise<void> {
  for (const project of await store.projects.list()) {
    const clean = withoutLogin(project);
    if (clean.source === project.source) continue;
    if (settings.env.DATABASE_URL && ((await store.projects.workerOf(project.id)) ?? worker) !== worker) continue;
    await storeLogin(settings, project);
    await store.projects.save(clean);
  }
}

/** Knows a repository's secrets before anything of a session's can show them. */
export const projectSecrets: CreateHostFeature = (host) => ({
  contracts: [LOGINS.servedBy({ remove: ({ projectId }) => removeLogin(host.settings, projectId) })],
  start: () => moveLoginsOutOfStore(host),
  openSession: (session) => learnSecretsOf(host, session),
});
