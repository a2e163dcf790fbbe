import type { Refusal } from "../base/errors.ts";
import type { ActivityState } from "../domain/activity.ts";
import type { CommandRequest, CommandVerdict, ToolUse } from "../domain/command-approval.ts";
import type { AssistantEntry, Entry, PromptMessage } from "../domain/entry.ts";
import type { Mail } from "../domain/mail.ts";
import type { Place } from "../domain/place.ts";
import type { PlanStep, SharedFile, ToolView } from "../domain/post.ts";
import type { Answer, Question } from "../domain/question.ts";
import type { Ending } from "../domain/run.ts";
import type { Session } from "../domain/session.ts";
import type { Usage } from "../domain/usage.ts";
import type { Transcript } from "../store/transcript.ts";
import type { Peers } from "../tools/peers.ts";

/** What a turn shows while it runs. None of it is stored. */
export type TurnEvent =
  | { type: "text"; delta: string }
  /** The text since the last `say` is void, because the model is being asked again. */
  | { type: "retract" }
  /** A tool that has begun, or a change to the one with that id. */
  | ({ type: "tool" } & ToolView)
  | { type: "plan"; steps: PlanStep[] };

/**
 * A runtime's whole view of the session that it works for.
 * `notify`, `share`, `ask`, `charge` and `update` still work after the turn, for agents that speak between turns.
 */
export interface Turn {
  readonly id: string;
  /** Always the latest record. */
  readonly session: Session;
  /** It already holds the turn's prompt and, if Bobbin stopped during this turn, what was done before. */
  readonly transcript: Transcript;
  /** Where it begins in the transcript. */
  readonly begunAt: number;
  /** Its own part of the transcript. */
  readonly entries: Entry[];
  /** The mail that it answers, and the same as the agent reads it. */
  readonly mails: readonly Mail[];
  readonly messages: PromptMessage[];
  /** Where it speaks. A child with no thread speaks nowhere: its requester gets the result. */
  readonly place: Place | undefined;
  /** The run that it is part of. */
  readonly runId: string | undefined;
  /** The user whose daily budget is charged. */
  readonly payer: string;
  /** Whether the session has a thread. */
  readonly bound: boolean;
  /** Set while its mail is read, to end the turn with this error before the agent gets the prompt. */
  refusal?: Refusal;
  /** Set before the turn of a project's task. The runtime asks for it when a conversation needs it. */
  briefing?: () => Promise<string | undefined>;
  /** Aborts on a stop, a timeout or a shutdown. The runtime then cleans up, and returns or throws. */
  readonly signal: AbortSignal;

  emit(event: TurnEvent): void;
  /** Stores one finished reply, and posts its text. Call it before a tool or a question that follows text. */
  say(entry: AssistantEntry): Promise<void>;
  /** Posts a line in Bobbin's own words. Outside text in it goes through `quote`. */
  notify(text: string): Promise<void>;
  /** Posts an agent's text and files at once, apart from its answer. */
  share(text: string, files: SharedFile[]): Promise<void>;
  /**
   * Waits for a person, with the slot given back and the run's clock stopped. Returns `lapsed` once `withdrawn` or the
   * turn's signal aborts. Asked again under the same `id` after a restart, it is the same question.
   * Only an approval times out. For any other question the turn is aborted after a short while, or at a message, and
   * ends well. The question stays open, and its answer starts the next turn.
   */
  ask(id: string, question: Question, withdrawn?: AbortSignal): Promise<Answer>;
  /** The turn goes on, and the answer starts a later one. Not for an approval. */
  askWithoutWaiting(id: string, question: Question): Promise<void>;
  /** Decides whether a shell command runs: by the rules, or else as `ask` does. */
  approveCommand(id: string, request: CommandRequest, withdrawn?: AbortSignal): Promise<CommandVerdict>;
  /** Call it just before a command runs, or another tool that needs approval. */
  noteToolUse(use: ToolUse): Promise<void>;
  /** Shows the turn as queued, with the run's clock stopped, until `wait` settles. */
  queued<T>(wait: Promise<T>): Promise<T>;

  /** Shows the state, and holds no concurrency slot, until `wait` settles. */
  waitingFor<T>(state: ActivityState, wait: Promise<T>): Promise<T>;

  /** Call it before each model call or prompt. It may refuse, for example once a budget is spent. */
  beforeModelCall(): Promise<void>;
  charge(usage: Usage, context?: Session["context"]): Promise<void>;
  update(change: (session: Session) => Partial<Session>): Promise<void>;

  /**
   * Offers the messages that wait to be steered into this turn, if any. Where `accept` gives true they join the
   * transcript; otherwise they wait for the next turn. Returns whether any joined.
   */
  steer(accept?: (messages: PromptMessage[]) => Promise<boolean>): Promise<boolean>;
  /** Calls back, until the turn ends, whenever such a message arrives. */
  onSteer(listener: () => void): void;
  /** Moves its run's waiting announces into the transcript, before it fails: the end of the run would drop them. */
  storeWaitingAnnounces(): Promise<void>;
}

export interface Runtime {
  /** Works until the agent has answered. A `Refusal` that it throws becomes the turn's error. */
  run(turn: Turn, peers: Peers): Promise<Ending>;
  /** Ends the session's processes and frees its memory. A later turn brings them back. */
  release(sessionKey: string): Promise<void>;
  close(): Promise<void>;
}
