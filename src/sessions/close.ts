import { agentIdAt } from "../config/agents.ts";
import { scopeOf } from "../domain/place.ts";
import type { Session } from "../domain/session.ts";
import { isDamagedSession } from "../store/damaged-session.ts";
import { SESSION_CONTROL } from "../transport/contracts/session-control.ts";
import type { Asker } from "./parts.ts";

/** Stops, archives and unbinds a session. Returns what the features' steps did, as phrases. */
export async function closeSession({ bot, member, cause }: Asker, session: Session): Promise<string[]> {
  const binding = bot.bindings.of(session.key);
  // The steps come first, so that a crash leaves nothing that would wake a closed session.
  const done: (string | undefined)[] = [];
  for (const step of bot.closeSteps) done.push(await step(session, cause));
  await bot.sessions.workerOf(session, SESSION_CONTROL).close({ key: session.key, by: member.name });
  if (binding) await bot.bindings.unbind(binding.place.channelId);
  return done.filter((phrase) => phrase !== undefined);
}

/** Starts the session's history afresh. A damaged record is replaced by the defaults of the asker's place. */
export async function resetSession({ bot, place, member }: Asker, session: Session): Promise<void> {
  if (isDamagedSession(session)) {
    const origin = session.depth === 0 ? place : scopeOf(place);
    const agentId = session.acp ? agentIdAt(bot.settings.config, origin) : session.agentId;
    await bot.sessions.records.restore({
      ...session,
      origin,
      agentId,
      startedBy: session.startedBy || member.id,
      createdAt: bot.clock.now(),
    });
  }
  if (session.worker)
    await bot.sessions.workerOf(session, SESSION_CONTROL).reset({ key: session.key, by: member.name });
}
