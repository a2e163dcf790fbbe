import { Refusal } from "../../base/errors.ts";
import type { Mail } from "../../domain/mail.ts";
import type { Session } from "../../domain/session.ts";
import type { Turn } from "../runtime.ts";

const MAX_STEPS = 500;

/** Reports that came as the limit ended their run wait, like the earlier ones, until a person writes. */
export function withReportsKept({ notes = [] }: Session, mails: Mail[]): Partial<Session> {
  const reports = mails.flatMap(({ kind, text }) => (kind === "announce" ? text : []));
  return reports.length > 0 ? { notes: [...new Set([...notes, ...reports])] } : {};
}

/** Refuses the next model call at the limit, and in every later turn until a person writes. */
export async function checkStepLimit(turn: Turn): Promise<void> {
  const { entries, mails, session } = turn;
  const written = new Set(mails.flatMap(({ id, author }) => (author ? id : [])));
  const writtenAt = entries.findLastIndex(
    (entry) => entry.kind === "prompt" && entry.messages.some(({ mailId }) => written.has(mailId)),
  );
  // Counted in the transcript, so that a restart gives no fresh steps.
  const steps = entries.slice(writtenAt + 1).filter(({ kind }) => kind === "assistant").length;
  if (steps >= MAX_STEPS) {
    await turn.update(() => ({ atStepLimit: true }));
    await turn.storeWaitingAnnounces();
    throw new Refusal(`The turn reached its limit of ${MAX_STEPS} steps. Write to let it go on.`);
  }
  if (!session.atStepLimit) return;
  if (written.size > 0) return turn.update(() => ({ atStepLimit: undefined }));
  await turn.storeWaitingAnnounces();
  throw new Refusal(
    `It is still at its limit of ${MAX_STEPS} steps, and will read what has come once a person writes.`,
  );
}
