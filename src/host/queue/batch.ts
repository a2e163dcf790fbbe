import { needsOwnTurn } from "../../domain/invocation.ts";
import type { WaitingMail } from "../../domain/mail.ts";
import type { QueueMode } from "../../domain/session.ts";
import type { Transcript } from "../../store/transcript.ts";

/** Keeps a long backlog from overflowing the model's window in one go. */
const BATCH_CHARS = 100_000;

/** A turn has one payer. Mail from somebody over budget must not run at another's cost, or fail their turn. */
export function mayShareTurn(payer: string, other: string, refusedPayers: Set<string>): boolean {
  return payer === other || !(refusedPayers.has(payer) || refusedPayers.has(other));
}

/** The mail that the next turn answers: the oldest, and what may go with it. */
export function nextBatch(
  waiting: WaitingMail[],
  refusedPayers: Set<string>,
  mode: QueueMode = "collect",
): WaitingMail[] {
  const [first, ...rest] = waiting;
  if (!first) return [];
  const batch = [first];
  if (first.kind === "task" || needsOwnTurn(first) || (first.kind === "message" && mode === "followup")) return batch;
  let chars = first.text.length;
  for (const mail of rest) {
    chars += mail.text.length;
    const alike = mail.kind === first.kind && mail.runId === first.runId && !needsOwnTurn(mail);
    if (!alike || mail.place?.channelId !== first.place?.channelId || chars > BATCH_CHARS) break;
    if (!mayShareTurn(first.payer, mail.payer, refusedPayers)) break;
    batch.push(mail);
  }
  return batch;
}

export interface Batch {
  mails: WaitingMail[];
  /** Where the turn begins in the transcript, if it had begun before Bobbin stopped. */
  begunAt?: number;
}

/** A turn is unsettled for as long as the mail that opened it is still waiting. */
export function unsettledBatch(transcript: Transcript, waiting: WaitingMail[]): Batch | undefined {
  const turnId = transcript.last("prompt")?.turnId;
  const before = transcript.lastIndexOf((entry) => entry.kind === "prompt" && entry.turnId !== turnId);
  const entries = transcript.from(before + 1);
  const start = entries.findIndex((entry) => entry.kind === "prompt");
  const ids = entries.flatMap((entry) => (entry.kind === "prompt" ? entry.messages.map(({ mailId }) => mailId) : []));
  const byId = new Map(waiting.map((mail) => [mail.id, mail]));
  if (!byId.has(ids[0] ?? "")) return undefined;
  return { mails: ids.flatMap((id) => byId.get(id) ?? []), begunAt: transcript.length - entries.length + start };
}
