import type { Handover } from "../../domain/handover.ts";
import { privatePlaceOf } from "../../domain/session.ts";
import { type Task, taskIdOf } from "../../domain/task.ts";
import type { HostContext } from "../../host/lifecycle/feature.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { competitorOf } from "./competitor.ts";

/** Notes who took a project's task, and how its first check went. */
export async function noteTask({ settings, store, sessions }: HostContext, task: Task): Promise<void> {
  const { id, project, worktree, sessionKey } = task;
  if (!project) return;
  const state = task.firstCheck?.state;
  if (state === "passed" || state === "failed")
    return store.taskResults.update(id, ({ firstCheck = state }) => ({ firstCheck }));
  const agent = competitorOf(settings, await sessions.get(sessionKey));
  await store.taskResults.create({ id, project, agent, raceId: worktree.alternativeGroup, usage: {} });
}

/** An agent that did nothing is neither credited nor blamed. Harmless when repeated. */
export function noteHandover({ store }: HostContext, { id }: Task, { from, to, hasWorked }: Handover): Promise<void> {
  return store.taskResults.update(id, ({ earlierAgents = [] }) => ({
    agent: to,
    earlierAgents: [...new Set([...earlierAgents, ...(hasWorked ? [from] : [])])],
  }));
}

/** Notes what it has cost. */
export async function noteTurn({ store, sessions }: HostContext, { session }: Turn): Promise<void> {
  const { key, worktree, project, usage } = session;
  if (!worktree || !project) return;
  // It may have moved during the turn.
  const isPrivate = privatePlaceOf(await sessions.get(key)) !== undefined;
  await store.taskResults.update(taskIdOf(worktree), (result) => ({
    usage: { ...result.usage, [key]: usage },
    isPrivate: result.isPrivate || isPrivate,
  }));
}
