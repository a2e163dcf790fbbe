import { inBackground } from "../base/log.ts";
import type { Task } from "../domain/task.ts";
import type { Chains } from "./chains/chains.ts";
import type { TaskHost } from "./context.ts";
import { noteTask } from "./league/results.ts";
import type { Spares } from "./warm/spares.ts";

/** Wakes whatever depends on the part of a task that has changed. */
export function afterSave(host: TaskHost, parts: { chains: Chains; spares: Spares }, task: Task, before: Task): void {
  const { reconcilers, log } = host;
  const { chains, spares } = parts;
  if (task.waiting !== before.waiting) host.workload.wake();
  if (task.card.shownRevision !== before.card.shownRevision) return;
  reconcilers.task.soon(task.id);
  chains.noteChange(task);
  if (task.follows?.state !== before.follows?.state) reconcilers.project.soon(task.project);
  reconcilers.race.soon(task.worktree.alternativeGroup);
  if (task.proof !== before.proof) reconcilers.pullRequest.soon(task.observed.proposal && task.id);
  const hasComeToRest = (before.observed.activity || before.operation) && !task.observed.activity && !task.operation;
  if (hasComeToRest || task.tree !== before.tree || task.state !== before.state) reconcilers.project.soon(task.project);
  if (task.observed.proposal && (hasComeToRest || task.check?.state !== before.check?.state))
    reconcilers.pullRequest.soon(task.id);
  if (task.merged && !before.merged) spares.renewSoon(task.project);
  if (task.firstCheck && !before.firstCheck) inBackground(log, "noting a first check", noteTask(host, task));
}
