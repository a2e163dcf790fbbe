import { inBackground } from "../../base/log.ts";
import type { Merge } from "../../domain/merge.ts";
import type { Session } from "../../domain/session.ts";
import type { SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import type { Task } from "../../domain/task.ts";
import type { Services } from "../../transport/services.ts";
import type { TaskHost } from "../context.ts";
import { beginOperation } from "../operations.ts";
import { findTask } from "../records.ts";

/** A revert starts with no turn. */
export function withRevert(plan: SpawnPlan, { revert }: SpawnRequest): SpawnPlan {
  if (!revert) return plan;
  const session = { ...plan.session, reverts: revert.mergeId, lastRunId: undefined };
  return { ...plan, session, mail: undefined, revert };
}

/** A spawn that a restart finishes may have begun it already. */
export async function beginRevert(host: TaskHost, { session, revert: asked }: SpawnPlan, task: Task): Promise<void> {
  if (!asked || task.operation || !task.preparing) return;
  const { by, ...revert } = asked;
  const place = (await host.sessions.threadOf(session.key)) ?? session.origin;
  const operation = { kind: "revert", id: `revert/${task.id}`, sessionKey: session.key, by, place, revert } as const;
  const { outcome } = await beginOperation(host, "task.revert", session.key, () => operation);
  inBackground(host.log, "reverting a merge", outcome);
}

/** The session that is reverting the merge. It is stored before anything else is done, so two taps revert once. */
export async function findRevert(services: Services, { id, worker, project }: Merge): Promise<Session | undefined> {
  for (const session of await services.store.listings.openInProject(worker, project)) {
    if (session.reverts !== id) continue;
    const task = await findTask(services, session);
    if (!task?.removed && !task?.merges) return session;
  }
  return undefined;
}
