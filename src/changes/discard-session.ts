import type { Change } from "../domain/change.ts";
import type { Session } from "../domain/session.ts";
import { closeSession } from "../sessions/close.ts";
import type { Asker } from "../sessions/parts.ts";
import { CHANGES } from "./contract.ts";
import { worktreeOf } from "./records.ts";

/** The open sessions in the worktree. It refuses unless the person may close them all. */
export async function sessionsToEnd({ bot, member }: Asker, session: Session): Promise<Session[]> {
  worktreeOf(session);
  const keys = await bot.sessions.workerOf(session, CHANGES).planDiscard({ key: session.key });
  for (const binding of keys.flatMap((key) => bot.bindings.of(key) ?? []))
    bot.access.requireThreadManager(member, binding);
  const sessions = await bot.sessions.records.findAll(keys);
  return sessions.filter(({ key, archivedAt }) => !archivedAt || bot.bindings.of(key));
}

/** Ends every session in the worktree, and removes it. Safe to repeat. Gives what is kept, if it held any work. */
export async function discardSession(asker: Asker, session: Session): Promise<Change["discarded"]> {
  const { bot, member } = asker;
  for (const each of await sessionsToEnd(asker, session)) await closeSession(asker, each);
  return bot.sessions.workerOf(session, CHANGES).discard({ key: session.key, by: member.name });
}
