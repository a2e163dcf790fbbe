import type { Person, Place } from "./place.ts";
import type { Run } from "./run.ts";

/** A file that a person sent. Its bytes are in the store's `blobs`, so that no disk need be shared. */
export interface SentFile {
  blobId: string;
  name: string;
  bytes: number;
  /** It is a voice message. `isOwn`: the mail's author spoke it, and did not just reply to it or pass it on. */
  voice?: { seconds: number; isOwn: boolean };
}

export type VoiceFile = Required<SentFile>;

/** What became of a message after it was sent. */
export interface Revision {
  mailId: string;
  /** The blob ids of the files that it still has. */
  keptFiles: string[];
  isDeleted?: boolean;
  /** Its new words, for a message that started a task. */
  asTask?: { task: string; ownWords: string };
}

/** The message that asked for a task. Until the task begins, it follows an edit or a deletion of that message. */
export interface Mention {
  place: Place;
  messageId: string;
  /** The blob ids of the message's files, without those of the discussion before it. */
  ownFiles: string[];
  task: string;
  /** What the agent reads after `task`, whatever that says. */
  context: string;
  /** The spawn was finished late, and until then no edit could reach it. */
  isLate?: boolean;
}

/** A message's new text, with what else became of it. */
export type RevisedMessage = Required<Pick<Mail, "text" | "revises">>;

/** A message in a session's mailbox. */
export interface Mail {
  /** Follows from its cause. Mail is taken once for each id. */
  id: string;
  sessionKey: string;
  kind: "message" | "task" | "announce";
  text: string;
  at: number;
  author?: Person;
  /** The user whose daily budget is charged. */
  payer: string;
  /** Where it was written; for an announce, where its run was asked for. */
  place?: Place;
  messageId?: string;
  files?: SentFile[];
  /** What its forum post or thread is about. The agent gets it with the first message of a conversation. */
  threadOpening?: string;
  mention?: Mention;
  /** The run that a task starts. */
  run?: Run;
  /** The run that it is part of. */
  runId?: string;
  hops?: number;
  /** Why Bobbin itself sends it to a task's agent. */
  purpose?:
    | "fix-check"
    | "forge-news"
    | "resolve-branch"
    | "resolve-base"
    | "resolve-update"
    | "state-plan"
    | "take-over";
  /** The hand-over after which another agent answers it, in a turn of its own. */
  handoverId?: string;
  /** The questions that it answers. The agent reads their `text` above it. */
  answers?: { questionId: string; turnId: string; text: string }[];
  /** It joins the running turn, whatever the queue mode. */
  steer?: boolean;
  /** One of an ACP agent's own commands: it goes alone, and with no name above it. */
  verbatim?: boolean;
  /** It is not answered itself: its `text` replaces that of mail which still waits. */
  revises?: Revision;
}

export interface WaitingMail extends Mail {
  worker: string;
  order: number;
  /** It arrived during a turn, so its message has the waiting reaction. */
  flagged?: boolean;
  /** Its message is gone, but a turn that waits for a slot holds it already. */
  isDeleted?: boolean;
}

export type TaskMail = Mail & { run: Run };

export const mailIdOfMessage = (messageId: string): string => `message/${messageId}`;

/** The message in Discord that it stands for, if a person wrote one. */
export function writtenMessageOf(mail: Mail): { place: Place; messageId: string } | undefined {
  const { place, messageId } = mail.mention ?? mail;
  return place && messageId ? { place, messageId } : undefined;
}
