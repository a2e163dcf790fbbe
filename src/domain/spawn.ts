import type { Follows } from "./chain.ts";
import type { Mention, SentFile, TaskMail } from "./mail.ts";
import type { Person, Place } from "./place.ts";
import type { Revert } from "./revert.ts";
import type { RunOrigin } from "./run.ts";
import type { Session } from "./session.ts";
import type { Thinking } from "./thinking.ts";

/** The parameters of `sessions_spawn`, which the spawn commands share. */
export interface SpawnParameters {
  task?: string;
  runtime?: "subagent" | "acp";
  agentId?: string;
  taskName?: string;
  label?: string;
  model?: string;
  thinking?: Thinking;
  runTimeoutSeconds?: number;
  thread?: boolean;
  mode?: "run" | "session";
  cleanup?: "keep" | "delete";
  context?: "isolated" | "fork";
  sandbox?: "inherit" | "require";
  cwd?: string;
  worktree?: boolean;
  resumeSessionId?: string;
  streamTo?: "parent";
  attachments?: { name: string; content: string; encoding?: "utf8" | "base64"; mimeType?: string }[];
}

/** What people said before a request. It reaches the agent's first message, and names nothing. */
export interface Discussion {
  /** Their messages, quoted. */
  text?: string;
  /** What the intro says of it. */
  note?: string;
}

/** The task of a mention that has no words of its own. */
export const BARE_TASK = "Look at this.";

/** What the tool, both spawn commands and schedules all ask for. */
export interface SpawnRequest extends RunOrigin {
  /** The session whose rules apply. For a person, the channel's, which need not be stored. */
  caller: Session;
  /** Where the thread opens. */
  place: Place;
  /** The session that `fork` copies. */
  forkFrom: string;
  /** The session in whose thread a person asked, if it has a worktree. The child starts from its folder. */
  beside?: Session;
  parameters: SpawnParameters;
  files?: SentFile[];
  /** What the agent reads after the task, such as a quoted report. */
  background?: string;
  discussion?: Discussion;
  /** What the asker typed, where the task may hold more, such as a forwarded message. */
  ownWords?: string;
  mention?: Pick<Mention, "messageId" | "ownFiles">;
  /** The thread to use: `place` itself, or one that opens on the message with this id. */
  threadId?: string;
  /** The project that it is a task of. */
  project?: string;
  /** The commit that the task's worktree starts from, in place of the project's latest base. */
  baseCommit?: string;
  /** The key of the session whose task this one follows. */
  after?: string;
  /** The failing commit of the base that the task is to fix. */
  fixesBase?: string;
  /** What git is to take back in place of a first turn, and the approver who asked. */
  revert?: Revert & { by: Person };
  /** The full name of the base branch, once it has been fetched for this spawn. */
  baseBranch?: string;
  /** No file changes until a person has approved its plan. */
  plansFirst?: boolean;
  /** It runs in the sandbox, whatever the config says. */
  isConfined?: boolean;
  /** The worker that must take it. */
  worker?: string;
  /** A person's spawn that does not wait in their queue, as something else bounds its number. */
  skipsQueue?: boolean;
}

export interface Spawned {
  status: "accepted";
  runId?: string;
  childSessionKey: string;
  thread?: Place;
  /** In place of `thread`, at Discord's limit on new threads. The task starts then. */
  threadOpensAt?: number;
  /** Its place in its person's queue, if it has to wait. */
  queuePlace?: number;
  attachments?: object;
  /** Where the work will be, if it got a worktree of its own. */
  worktree?: { path: string; branch: string };
}

/** A task that has not begun, as it follows from its mention's new words. */
export interface RevisedTask {
  project?: string;
  /** Empty once the mention is deleted. */
  ownWords: string;
  /** The agent's first message. */
  text: string;
  sessionChanges: Pick<Session, "task" | "issues">;
}

/** A spawn with every choice made. It is stored before anything is made, so that a restart can finish it. */
export interface SpawnPlan {
  worker: string;
  session: Session;
  mail?: TaskMail;
  /** Where its thread opens, and who is added to it. */
  thread?: { at: Place; memberId: string; task?: string; threadId?: string; notes?: string[] };
  forkFrom?: string;
  ownsWorktree: boolean;
  follows?: Follows;
  /** It has to wait, so its folder is made only as it starts. */
  isQueued?: boolean;
  revert?: SpawnRequest["revert"];
}
