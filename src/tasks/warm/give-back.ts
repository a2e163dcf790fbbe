import { readdir } from "node:fs/promises";
import { DAY, HOUR } from "../../base/clock.ts";
import type { Task } from "../../domain/task.ts";
import { unlessMissing } from "../../workspace/files/files.ts";
import { worktreesFolder } from "../../workspace/files/paths.ts";
import type { TaskHost } from "../context.ts";
import { busySessionsOf } from "../observe.ts";
import { uninstall } from "../projects/installation.ts";
import { findProject } from "../projects/registry.ts";

/** A follow-up often comes right after a merge. */
const MERGED_MS = HOUR;
const IDLE_MS = 3 * DAY;

/** Frees what `setup` made for the tasks that are merged or long idle. The next turn or check sets them up again. */
export async function giveBackIdleSpace(host: TaskHost): Promise<void> {
  const { settings, store, processes, log } = host;
  for (const id of (await unlessMissing(readdir(worktreesFolder(settings)))) ?? []) {
    const task = await store.tasks.find(id);
    if (!task || !(await isIdle(host, task)) || !(await findProject(host, task.project))?.setup) continue;
    try {
      if (!(await uninstall(host, task.worktree, async () => isIdle(host, await host.tasks.get(id))))) continue;
      for (const { key } of task.sessions) await processes.sandbox.seeds.dropCaches(key);
    } catch (error) {
      log.warn({ err: error, task: id }, "Cannot free an idle task's space");
    }
  }
}

async function isIdle(host: TaskHost, task: Task): Promise<boolean> {
  const { state, since, operation, move, removed, check } = task;
  if (operation || move || removed || check?.state === "running") return false;
  if (host.clock.now() - since < (state === "merged" ? MERGED_MS : IDLE_MS)) return false;
  return (await busySessionsOf(host, task)).length === 0;
}
