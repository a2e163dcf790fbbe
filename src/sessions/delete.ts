import type { Session } from "../domain/session.ts";
import { SESSION_DELETION } from "../transport/contracts/session-deletion.ts";
import type { Asker, FrontParts } from "./parts.ts";

/** Refuses while the session holds something that must stay. */
export async function checkDeletion(asker: Asker, session: Session): Promise<void> {
  await asker.bot.sessions.workerOf(session, SESSION_DELETION).check({ key: session.key });
}

export async function deleteSession(asker: Asker, session: Session): Promise<void> {
  const { bot, member } = asker;
  await checkDeletion(asker, session);
  // First, so that a crash leaves no thread that leads nowhere.
  await unbindSession(bot, session.key);
  await bot.sessions.workerOf(session, SESSION_DELETION).delete({ key: session.key, by: member.name });
}

export async function unbindSession({ bindings, channelLocks }: FrontParts, key: string): Promise<void> {
  const threadId = bindings.of(key)?.place.channelId;
  if (!threadId) return;
  await channelLocks.run(threadId, async () => {
    if (bindings.at(threadId)?.sessionKey === key) await bindings.unbind(threadId);
  });
}
