import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { forgeSettingsOf } from "../../config/forge.ts";
import type { Project } from "../../domain/project.ts";
import type { OpenedPullRequest, PullRequest } from "../../domain/pull-request.ts";
import type { Session } from "../../domain/session.ts";
import { taskIdOf } from "../../domain/task.ts";
import type { Services } from "../../transport/services.ts";
import type { TaskHost } from "../context.ts";
import type { Forge } from "../forges/forge.ts";
import { findProject } from "../projects/registry.ts";

export async function forgeOf(host: TaskHost, project: Project): Promise<Forge> {
  const { forges, stopping } = host;
  const madeFrom = [project.source, forgeSettingsOf(host.settings, project)];
  const known = forges.get(project.id);
  if (known && isDeepStrictEqual(known.madeFrom, madeFrom)) return known.forge;
  const { connectForge } = await import("../forges/connect.ts");
  const forge = await connectForge(host, project, stopping);
  forges.set(project.id, { madeFrom, forge });
  return forge;
}

export async function projectOfPull(services: Services, { project: id }: PullRequest): Promise<Project> {
  const project = await findProject(services, id);
  if (project) return project;
  throw new Refusal(`The project ${quote(id)} is no longer in the config. Put it back, and run \`/admin reload\`.`);
}

export async function findPull({ store }: Services, { worktree }: Session): Promise<PullRequest | undefined> {
  return worktree && store.pullRequests.find(taskIdOf(worktree));
}

/** One at a time for each pull request. Whatever saves it holds this lock, and takes the task's files only after it. */
export function withPull<T>(
  host: TaskHost,
  id: string,
  task: (pull: PullRequest | undefined) => Promise<T>,
): Promise<T> {
  return host.locks.pullRequests.run(id, async () => task(await host.store.pullRequests.find(id)));
}

export function updatePull(
  host: TaskHost,
  id: string,
  changesTo: (pull: PullRequest) => Partial<PullRequest>,
): Promise<void> {
  return withPull(host, id, async (pull) => pull && host.store.pullRequests.save({ ...pull, ...changesTo(pull) }));
}

export const linkTo = (text: string, url: string): string =>
  URL.canParse(url) ? `[${text}](<${new URL(url).href}>)` : text;

export const linkOf = ({ opened }: OpenedPullRequest): string => linkTo(`#${opened.number}`, opened.url);

export const shortCommit = (commit: string): string => quote(commit.slice(0, 7));
