import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemClock } from "../../src/base/clock.ts";
import { Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import { forgeSettingsOf } from "../../src/config/forge.ts";
import { parseModel } from "../../src/config/providers.ts";
import type { Settings } from "../../src/config/settings.ts";
import { isUrl, type Project } from "../../src/domain/project.ts";
import { UNCONFINED_ADVICE } from "../../src/domain/unconfined.ts";
import { resolveHarness } from "../../src/runtimes/acp/harnesses.ts";
import { readTable } from "../../src/store/reader.ts";
import { databaseFileIn } from "../../src/store/sqlite.ts";
import { DAMAGED } from "../../src/store/table.ts";
import { connectForge } from "../../src/tasks/forges/connect.ts";
import { agentChoiceOf } from "../../src/tasks/projects/agent.ts";
import { forkNoteOf } from "../../src/tasks/projects/destination.ts";
import { configuredProjects } from "../../src/tasks/projects/registry.ts";
import { checkoutOf, cloneFolderOf, fetchBase, holdsLogin, shownSource } from "../../src/tasks/projects/repository.ts";
import { withLogin } from "../../src/tasks/projects/stored-logins.ts";
import { exists } from "../../src/workspace/files/files.ts";
import { Git } from "../../src/workspace/git/git.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { openReader } from "../open-reader.ts";
import { type Findings, fail, failureOf, ok, warn } from "./finding.ts";

async function addedProjects(settings: Settings): Promise<Project[]> {
  if (!settings.env.DATABASE_URL && !(await exists(databaseFileIn(settings.dataDir)))) return [];
  const added: Project[] = [];
  const reader = await openReader(settings);
  try {
    for await (const project of readTable(reader, "projects")) if (project !== DAMAGED) added.push(project);
  } finally {
    await reader.close();
  }
  return added;
}

/** The config's, then those of `/project add`. */
export async function projectsToCheck(settings: Settings, hasSoundDatabase: boolean): Promise<Project[]> {
  const added = hasSoundDatabase ? await addedProjects(settings) : [];
  const isNew = ({ id }: Project): boolean => !Object.hasOwn(settings.config.projects, id);
  return [...configuredProjects({ settings }), ...added.filter(isNew)];
}

export async function* checkProjects(settings: Settings, projects: Project[]): Findings {
  // A URL is cloned here, so that the data folder stays as it is.
  const dataDir = await mkdtemp(join(tmpdir(), "bobbin-doctor-"));
  try {
    for (const project of projects) {
      try {
        yield* checkForge(settings, project);
        yield* checkProject(settings, { settings: { ...settings, dataDir } }, await withLogin(settings, project));
      } catch (error) {
        const { text } = failureOf(error);
        // Of several workers, one that can run it is enough.
        yield settings.env.DATABASE_URL
          ? warn(`${project.id} cannot live on this worker: ${text}`)
          : fail(`${project.id}: ${text}`);
      }
    }
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}

async function* checkProject(settings: Settings, scratch: { settings: Settings }, project: Project): Findings {
  const { id, source, copy, sandbox, check } = project;
  const { branch, remote } = await fetchBase(scratch, project);
  const checkout = await checkoutOf(scratch, project);
  const copiedFrom = isUrl(source) ? await cloneFolderOf(settings, project) : checkout;
  for (const path of copy.map((name) => join(copiedFrom, name))) {
    if (!(await exists(path))) throw new Refusal(`${quote(path)} does not exist. Add it, or take it out of \`copy\`.`);
  }
  const agents = [project.agent, project.review, ...(project.fallback ?? [])].map((agent) =>
    agentChoiceOf(settings, { agent }),
  );
  for (const { runtime, agentId, model } of agents) {
    if (runtime === "acp") resolveHarness(settings, agentId);
    if (model) parseModel(settings, model);
  }
  const problem = sandbox && (await sandboxProblem(settings));
  if (problem) throw new Refusal(`The sandbox cannot start: ${problem} ${UNCONFINED_ADVICE}`);
  yield ok(
    `${id}: tasks start from ${quote(branch)} of ${quote(shownSource(project))}${remote ? "" : ", with no remote"}.`,
  );
  const git = await Git.open(settings, checkout);
  const forkNote = await forkNoteOf(git, remote);
  if (forkNote) yield ok(`${id}: ${forkNote}`);
  const url = remote && (await git.run(["config", "--local", `remote.${remote}.url`]));
  if (url && holdsLogin(url) && !(sandbox && process.platform === "linux"))
    yield warn(
      `${id}: its remote's address holds a login, which its agents can read. Use a credential helper instead.`,
    );
  if (!check) yield warn(`${id}: it has no \`check\`, so its changes are merged unchecked.`);
}

async function* checkForge(settings: Settings, project: Project): Findings {
  if (!forgeSettingsOf(settings, project)) return;
  const forge = await connectForge({ settings, clock: systemClock }, project);
  const { canPush, warnings } = await forge.rights();
  yield canPush
    ? ok(`${project.id}: the token reads the pull requests of ${quote(forge.repo)}, and its user may push.`)
    : fail(`${project.id}: the token's user may not push to ${quote(forge.repo)}. Give it write access.`);
  for (const warning of warnings) yield warn(`${project.id}: ${warning}`);
}
