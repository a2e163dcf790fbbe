import type { Mail, Revision, WaitingMail } from "../../domain/mail.ts";
import type { Transcript } from "../../store/transcript.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import { unsettledBatch } from "./batch.ts";

const DELETED = "[This message was deleted.]";

type Parts = Pick<HostContext, "inbox" | "workload" | "transcripts">;

/** Applies the edit or the deletion of a message, unless the agent has been given it. */
export async function reviseMail(
  { store }: WorkerServices,
  parts: Parts,
  mail: Pick<Mail, "sessionKey" | "text">,
  revision: Revision,
): Promise<void> {
  const { inbox, workload, transcripts } = parts;
  const key = mail.sessionKey;
  const waiting = inbox.of(key).find(({ id }) => id === revision.mailId);
  const session = waiting && (await store.sessions.find(key));
  if (!waiting || !session) return;
  const transcript = await transcripts.of(session);
  const before = waiting.files ?? [];
  const files = before.filter(({ blobId }) => revision.keptFiles.includes(blobId));
  const changes = revision.isDeleted ? { text: DELETED, files, flagged: false } : { text: mail.text, files };

  let isRevised = false;
  await inbox.update(key, (each) => {
    if (each !== waiting || unsettledBatch(transcript, inbox.of(key))?.mails.includes(each)) return undefined;
    isRevised = true;
    return changes;
  });
  if (!isRevised) return;

  // A turn that waits for a slot holds its mail already. It ends, or reads that one of its messages is gone.
  const held = workload.mailOfTurn(key);
  if (revision.isDeleted && !held.includes(waiting)) await inbox.finish([waiting]);
  else if (revision.isDeleted && held.every(({ text }) => text === DELETED))
    workload.abortTurn(key, { status: "error", stopped: true, reason: "The message was deleted." });

  const needed = blobIdsIn(transcript, inbox.of(key));
  await store.blobs.remove(...before.flatMap(({ blobId }) => (needed.has(blobId) ? [] : blobId)));
}

/** A reply shares the files of the message that it replies to. */
function blobIdsIn(transcript: Transcript, waiting: WaitingMail[]): Set<string> {
  const messages = transcript.from(0).flatMap((entry) => (entry.kind === "prompt" ? entry.messages : []));
  return new Set([
    ...messages.flatMap(({ blobIds = [] }) => blobIds),
    ...waiting.flatMap(({ files = [] }) => files.map(({ blobId }) => blobId)),
  ]);
}
