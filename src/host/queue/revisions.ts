import {
  type Mention,
  mailIdOfMessage,
  type RevisedMessage,
  type Revision,
  type WaitingMail,
} from "../../domain/mail.ts";
import { nameOf, type Session } from "../../domain/session.ts";
import { BARE_TASK } from "../../domain/spawn.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { HostContext } from "../lifecycle/feature.ts";
import type { Steps } from "../lifecycle/steps.ts";
import type { Endings } from "../runs/endings.ts";
import { firstMessageOf, summaryOf } from "../spawn/plan.ts";
import { unsettledBatch } from "./batch.ts";
import type { Interruption } from "./interruption.ts";

const DELETED = "[This message was deleted.]";
const DROPPED: Interruption = { status: "error", stopped: true, reason: "The message was deleted." };

interface Parts extends Pick<HostContext, "inbox" | "runs" | "workload" | "transcripts"> {
  steps: Steps;
  endings: Endings;
}

interface Revising {
  session: Session;
  mail: WaitingMail;
  revision: Revision;
  /** Returns false, and changes nothing, once the agent has been given the mail. */
  change(changes: Partial<WaitingMail>): Promise<boolean>;
}

/** The revised message itself, or the task that it asked for. */
export const mailOfMessage = (waiting: WaitingMail[], { mailId }: Revision): WaitingMail | undefined =>
  waiting.find(({ id, mention }) => (mention ? mailIdOfMessage(mention.messageId) : id) === mailId);

/** Applies the edit or the deletion of a message, unless the agent has been given it. */
export async function reviseMail(
  services: WorkerServices,
  parts: Parts,
  key: string,
  { text, revises: revision }: RevisedMessage,
): Promise<void> {
  const { store } = services;
  const { inbox, transcripts } = parts;
  const mail = mailOfMessage(inbox.of(key), revision);
  const session = mail && (await store.sessions.find(key));
  if (!mail || !session) return;
  const transcript = await transcripts.of(session);
  const { mention, files: before = [] } = mail;
  const isKept = (blobId: string): boolean =>
    revision.keptFiles.includes(blobId) || (!revision.isDeleted && mention?.ownFiles.includes(blobId) === false);
  const files = before.filter(({ blobId }) => isKept(blobId));

  async function change(changes: Partial<WaitingMail>): Promise<boolean> {
    let isRevised = false;
    await inbox.update(key, (each) => {
      if (each !== mail || unsettledBatch(transcript, inbox.of(key))?.mails.includes(each)) return undefined;
      isRevised = true;
      return { ...changes, files };
    });
    return isRevised;
  }

  const revising = { session, mail, revision, change };
  await (mention ? reviseTask(services, parts, revising, mention) : reviseMessage(parts, revising, text));
  await store.blobs.remove(...before.flatMap((file) => (mail.files?.includes(file) ? [] : file.blobId)));
}

async function reviseMessage({ inbox, workload }: Parts, revising: Revising, text: string): Promise<void> {
  const { session, mail, revision, change } = revising;
  const isRevised = await change(revision.isDeleted ? { text: DELETED, isDeleted: true, flagged: false } : { text });
  if (!isRevised || !revision.isDeleted) return;
  // A turn that waits for a slot holds its mail already. It ends, or reads that one of its messages is gone.
  const held = workload.mailOfTurn(session.key);
  if (!held.includes(mail)) await inbox.finish([mail]);
  else if (held.every(({ isDeleted }) => isDeleted)) workload.abortTurn(session.key, DROPPED);
}

/** The words also name the session, its commit and the issues that it closes. Its thread and branch keep their names. */
async function reviseTask(
  { store, settings }: WorkerServices,
  { steps, runs, endings }: Parts,
  { session, mail, revision, change }: Revising,
  mention: Mention,
): Promise<void> {
  const { asTask } = revision;
  const task = asTask ? asTask.task || BARE_TASK : "";
  // With the same words, only its files can have changed.
  if (!mail.run || task === mention.task) return void (await change({}));
  const { text, sessionChanges } = await steps.planRevision({
    project: session.project,
    ownWords: asTask?.ownWords ?? "",
    text: asTask ? firstMessageOf(task, mention.context) : DELETED,
    sessionChanges: { task: asTask && summaryOf(settings, task) },
  });
  const title = nameOf({ ...session, ...sessionChanges });
  if (!(await change({ text, run: { ...mail.run, title } }))) return;
  await runs.update(mail.run.id, () => ({ title }));
  await store.sessions.update(session.key, () => sessionChanges);
  await steps.run((feature) => feature.afterRevision?.({ ...session, ...sessionChanges }));
  // The words are noted last, so that a restart before then does all this again.
  await (asTask ? change({ mention: { ...mention, task } }) : endings.stop(session.key, DROPPED));
}
