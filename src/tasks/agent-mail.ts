import type { Mail } from "../domain/mail.ts";
import type { Session } from "../domain/session.ts";
import type { HostContext } from "../host/lifecycle/feature.ts";

/** Gives the agent a problem to solve in a turn of its own. It gets each `id` once. */
export async function handToAgent(
  { delivery, sessions, clock }: HostContext,
  { key }: Session,
  problem: Pick<Mail, "id" | "text" | "payer" | "runId" | "place" | "purpose">,
): Promise<void> {
  const place = problem.place ?? (await sessions.threadOf(key));
  await delivery.send({ ...problem, place, sessionKey: key, kind: "message", at: clock.now() });
}

/** The agent reads it with its next message. Harmless when repeated. */
export function leaveNote({ sessions }: HostContext, key: string, note: string): Promise<void> {
  return sessions.updateIfStored(key, ({ notes = [] }) => ({
    notes: notes.at(-1) === note ? notes : [...notes, note],
  }));
}
