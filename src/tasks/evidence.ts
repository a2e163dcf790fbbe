import { SECOND } from "../base/clock.ts";
import type { Project } from "../domain/project.ts";
import type { Session } from "../domain/session.ts";
import type { Task } from "../domain/task.ts";
import type { Job } from "./background.ts";
import type { TaskHost } from "./context.ts";
import { findProject } from "./projects/registry.ts";

/** A quick back-and-forth starts no background work. */
export const QUIET_MS = 20 * SECOND;

export interface OpenTask {
  task: Task;
  project: Project;
  /** The latest of its sessions that is not archived. */
  session: Session;
}

/** Something that Bobbin finds out about a change in the background, and stores on its task. */
export interface Evidence {
  name: string;
  /** A ship joins its job, so shipping must not cancel that. */
  isJoinedByShip?: boolean;
  /** The job that would find it, unless it is known or does not apply. */
  plan(host: TaskHost, open: OpenTask): Promise<Omit<Job, "key"> | undefined>;
}

export const jobKeyOf = ({ name }: Evidence, taskId: string): string => `${name}/${taskId}`;

/** Starts the jobs that a task needs once its thread is quiet, and cancels those that it does not. */
export async function reconcileEvidence(host: TaskHost, kinds: Evidence[], id: string): Promise<number | undefined> {
  const open = await findOpenTask(host, id);
  const wait = open ? msUntilQuiet(host, open) : 0;
  let isWanted = false;
  for (const kind of kinds) {
    if (kind.isJoinedByShip && open?.task.state === "shipping") continue;
    const job = open && (await kind.plan(host, open));
    if (job && wait === 0) host.background.want({ key: jobKeyOf(kind, id), ...job });
    else void host.background.cancel(jobKeyOf(kind, id));
    isWanted ||= job !== undefined;
  }
  // Planning has taken some of the wait.
  return open && isWanted && wait > 0 ? msUntilQuiet(host, open) : undefined;
}

export async function cancelEvidence({ background }: TaskHost, kinds: Evidence[], id: string): Promise<void> {
  await Promise.all(kinds.map((kind) => background.cancel(jobKeyOf(kind, id))));
}

async function findOpenTask(host: TaskHost, id: string): Promise<OpenTask | undefined> {
  const task = await host.store.tasks.find(id);
  const project = task?.size.files ? await findProject(host, task.project) : undefined;
  if (!task || !project) return undefined;
  const sessions = await host.sessions.findAll([...task.sessions.map(({ key }) => key), task.sessionKey]);
  const session = sessions.find(({ archivedAt }) => archivedAt === undefined);
  return session && { task, project, session };
}

/** A clock that was set back holds nothing up. */
function msUntilQuiet({ clock }: TaskHost, { task, project: { quietSeconds } }: OpenTask): number {
  const wanted = quietSeconds === undefined ? QUIET_MS : quietSeconds * SECOND;
  const quietFor = clock.now() - task.since;
  return quietFor >= 0 && quietFor < wanted ? wanted - quietFor : 0;
}
