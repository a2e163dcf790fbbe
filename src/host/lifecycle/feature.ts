import type { ToolUse } from "../../domain/command-approval.ts";
import type { SentFile } from "../../domain/mail.ts";
import type { Answer, AskedQuestion } from "../../domain/question.ts";
import type { Ending, Run } from "../../domain/run.ts";
import type { Session } from "../../domain/session.ts";
import type { RevisedTask, SpawnPlan, SpawnRequest } from "../../domain/spawn.ts";
import type { Usage } from "../../domain/usage.ts";
import type { LimitReport } from "../../domain/usage-limit.ts";
import type { Wait } from "../../domain/wait.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import type { SessionsRepository } from "../../store/repositories/sessions.ts";
import type { ToolRegistry } from "../../tools/registry.ts";
import type { Served } from "../../transport/contracts/contract.ts";
import type { WorkerServices } from "../../transport/services.ts";
import type { Processes } from "../../workspace/processes/processes.ts";
import type { Delivery } from "../queue/delivery.ts";
import type { Inbox } from "../queue/inbox.ts";
import type { OpenRuns } from "../queue/open-runs.ts";
import type { Workload } from "../queue/workload.ts";
import type { TranscriptCache } from "../transcript-cache.ts";

/** What a feature may use of the host. For the rest, such as spawning, it calls the worker's contracts over the bus. */
export interface HostContext extends WorkerServices {
  sessions: SessionsRepository;
  transcripts: TranscriptCache;
  workload: Workload;
  inbox: Inbox;
  runs: OpenRuns;
  delivery: Delivery;
  processes: Processes;
  tools: ToolRegistry;
}

/**
 * The steps that a feature adds to the host. No feature relies on another's having run first. A restart can repeat
 * any step, so each must be safe to run twice. A `Refusal` ends the spawn or the turn, and is shown.
 */
export interface HostFeature {
  /** What it answers when the front calls. */
  contracts?: Served[];
  /** Once the host has taken up its stored work, and before the first turn. */
  start?(): Promise<void>;
  stop?(): Promise<void>;

  /** Wraps a whole spawn, for example in a lock. */
  aroundSpawn?<T>(request: SpawnRequest, spawn: () => Promise<T>): Promise<T>;
  /** Changes the plan, and makes nothing: a worker also plans a spawn to see whether it can take it. */
  planSpawn?(plan: SpawnPlan, request: SpawnRequest): Promise<SpawnPlan>;
  /** The spawn can no longer fail, and its task has not begun. */
  afterSpawn?(plan: SpawnPlan): Promise<void>;
  /** Adds what `planSpawn` took from the words of a mention that has now changed. It makes nothing. */
  planRevision?(revised: RevisedTask): Promise<RevisedTask>;
  /** The session and its first message follow from those new words. */
  afterRevision?(session: Session): Promise<void>;

  /** Makes what the session needs in its folder: at its spawn, before each turn, and before any other use. */
  openSession?(session: Session): Promise<void>;
  /** Frees that again: when the session is archived, or its spawn has failed. */
  closeSession?(session: Session): Promise<void>;
  /** Throws a `Refusal` while it has something of the session that must not be lost. It changes nothing. */
  beforeDelete?(session: Session): Promise<void>;
  /** Removes what it keeps of a session that is being deleted. The session is closed, and its record still there. */
  deleteSession?(session: Session): Promise<void>;

  /**
   * Asked before a turn takes its mail or a slot. While any feature has a reason, people are shown it and the mail
   * waits. `workload.wake` has it asked again.
   */
  waitsOf?(session: Session): Promise<Wait[]>;
  /** Asked once nothing is waited for. After a `false`, the mail waits until `workload.wake`, with no reason shown. */
  admitTurn?(session: Session): Promise<boolean>;
  /** Returns the text that stands for a sent file in the prompt, if the file is of its kind. It does not refuse. */
  readFile?(turn: Turn, file: SentFile): Promise<string | undefined>;
  /** Before the agent gets the prompt. It ends soon after the turn's signal aborts. */
  beforeTurn?(turn: Turn): Promise<void>;
  /** The agent has answered, and the turn has not ended yet, so a question asked here leaves it waiting. */
  beforeTurnEnds?(turn: Turn): Promise<void>;
  /**
   * After the answer is on its way, however the turn ended, and before its run can end or the next turn start. Mail
   * that it sends with the turn's `runId` keeps the run open. A failure is shown, and does not change the ending.
   */
  afterTurn?(turn: Turn, ending: Ending): Promise<void>;
  /**
   * The turn has met a usage limit, and has not ended: its mail stays, and it is taken up again as soon as nothing is
   * waited for. A failure is shown.
   */
  afterParking?(turn: Turn, report: LimitReport): Promise<void>;
  /** After a run's announce, with its `outcome`. */
  afterRun?(run: Run): Promise<void>;
  /** On a stop: ends what it does between turns for the sessions that fit. Returns their keys. */
  stopWork?(fits: (session: Session) => boolean): string[];

  /** Before a question is closed, and the agent acts on its answer. */
  afterAnswer?(asked: AskedQuestion, answer: Answer): Promise<void>;
  /** Before it runs, or else as soon as a coding agent shows it. A later use with the same id corrects the earlier. */
  onToolUse?(turn: Turn, use: ToolUse): Promise<void>;

  /** Before each model call, and each prompt to a coding agent. */
  beforeModelCall?(turn: Turn): Promise<void>;
  afterUsage?(turn: Turn, usage: Usage): Promise<void>;
  /** The people whom `beforeModelCall` would refuse now. Their mail shares no turn with anybody else's. */
  refusedPayers?(): Promise<string[]>;
}

export type CreateHostFeature = (host: HostContext) => HostFeature;
