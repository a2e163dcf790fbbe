import { type Need, need } from "../../domain/rights.ts";
import type { Session } from "../../domain/session.ts";
import type { OperationRequest, Task } from "../../domain/task.ts";
import { closeSession } from "../../sessions/close.ts";
import { taskNeed } from "../../sessions/ownership.ts";
import type { Asker } from "../../sessions/parts.ts";
import { TASKS } from "../contract.ts";
import { worktreeOf } from "../records.ts";

export function operationRequestOf({ cause, member, place }: Asker, { key }: Session): OperationRequest {
  return { id: cause, sessionKey: key, by: { id: member.id, name: member.name }, place };
}

/** The open sessions in the worktree. */
export async function sessionsToEnd({ bot }: Asker, session: Session): Promise<Session[]> {
  worktreeOf(session);
  const keys = await bot.sessions.workerOf(session, TASKS).planDiscard({ key: session.key });
  const sessions = await bot.sessions.records.findAll(keys);
  return sessions.filter(({ key, archivedAt }) => !archivedAt || bot.bindings.of(key));
}

/** The task must be theirs to discard, and so must each session that another person started in its worktree. */
export async function discardNeeds(asker: Asker, session: Session): Promise<Need[]> {
  const started = (await sessionsToEnd(asker, session)).filter(({ lineage }) => lineage.length === 0);
  return [await taskNeed(asker.bot, "task.discard", session), ...started.map((each) => need("session.close", each))];
}

/** Ends every session in the worktree, and removes it. Safe to repeat. Returns what is kept, if it held any work. */
export async function discardSession(asker: Asker, session: Session): Promise<Task["discardedWork"]> {
  for (const each of await sessionsToEnd(asker, session)) await closeSession(asker, each);
  return asker.bot.sessions.workerOf(session, TASKS).discard(operationRequestOf(asker, session));
}
