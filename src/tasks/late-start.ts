import { Refusal } from "../base/errors.ts";
import type { Run } from "../domain/run.ts";
import type { Task } from "../domain/task.ts";
import type { Turn } from "../runtimes/runtime.ts";
import { Git } from "../workspace/git/git.ts";
import { moveWorktree } from "./changes/move.ts";
import type { TaskHost } from "./context.ts";
import { findProject } from "./projects/registry.ts";
import { fetchBase } from "./projects/repository.ts";
import { findTask, idOfTaskIn } from "./records.ts";

/** A task that waited for its first turn starts from the base as it is now. A race or a chain sets its own. */
export async function startFromLatestBase(host: TaskHost, turn: Turn): Promise<void> {
  const { session, signal } = turn;
  const task = await host.tasks.get(idOfTaskIn(session));
  if (!task.preparing?.hasWaited || task.size.files > 0 || task.worktree.alternativeGroup || task.follows) return;
  try {
    const git = await Git.open(host.settings, task.worktree.repository);
    const base = await latestBaseOf(host, task, git, signal);
    if (!base || base === task.from) return;
    const after = await git.run(["rev-parse", `${base}^{tree}`]);
    await moveWorktree(host, session, { cause: `${turn.id}/${base}`, before: task.tree, after, base });
  } catch (error) {
    if (signal.aborted || !(error instanceof Refusal)) throw error;
    await turn.notify(`This task starts from the base as it was when it was given. ${error.message}`);
  }
}

async function latestBaseOf(host: TaskHost, task: Task, git: Git, signal: AbortSignal): Promise<string | undefined> {
  const project = await findProject(host, task.project);
  if (project) return (await fetchBase(host, project, signal)).commit;
  return task.worktree.baseBranch && git.commitOf(task.worktree.baseBranch);
}

/** A run that is stopped before its first turn has no turn to say so. */
export async function noteEarlyStop(host: TaskHost, { sessionKey, title, startedAt, outcome }: Run): Promise<void> {
  if (startedAt !== undefined || !outcome?.stopped) return;
  const session = await host.sessions.find(sessionKey);
  const task = session && (await findTask(host, session));
  if (!task?.preparing || task.sessionKey !== sessionKey) return;
  // A later "go on" must not name the commit. A deleted mention leaves its session no task.
  const request = task.request ?? (session?.task ? { title, sessionKey } : undefined);
  await host.tasks.report(task.id, { type: "turn-ended", ending: outcome }, { type: "requested", request });
}
