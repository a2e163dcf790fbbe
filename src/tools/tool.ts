import type { z } from "zod";
import type { Clock } from "../base/clock.ts";
import type { LoadedImage } from "../base/images.ts";
import type { Agent } from "../config/agents.ts";
import type { Settings } from "../config/settings.ts";
import type { CommandRequest, CommandVerdict, ToolUse } from "../domain/command-approval.ts";
import type { SharedFile } from "../domain/post.ts";
import type { Answer, Approval, Question } from "../domain/question.ts";
import type { Session } from "../domain/session.ts";
import type { ToolTraits } from "../domain/tool-traits.ts";
import type { Processes } from "../workspace/processes/processes.ts";
import type { Peers } from "./peers.ts";

/** What a tool needs of the turn that calls it. */
export interface CallingTurn {
  /** Always the latest record. */
  readonly session: Session;
  readonly signal: AbortSignal;
  /** Posts a line in Bobbin's own words. */
  notify(text: string): Promise<void>;
  /** Posts text and files at once, apart from the answer. */
  share(text: string, files: SharedFile[]): Promise<void>;
  /** Waits for a person. Asked again under the same `id` after a restart, it is the same question. */
  ask(id: string, question: Question): Promise<Answer>;
  approveCommand(id: string, request: CommandRequest): Promise<CommandVerdict>;
  noteToolUse(use: ToolUse): Promise<void>;
  update(change: (session: Session) => Partial<Session>): Promise<void>;
}

export interface ToolContext {
  turn: CallingTurn;
  settings: Settings;
  clock: Clock;
  agent: Agent;
  /** The session's folder, which exists. */
  workspace: string;
  /** Where the files of its private thread or DM are. */
  privateFolder?: string;
  sandboxed: boolean;
  processes: Processes;
  /** The same when the call is taken up again after a restart. */
  callId: string;
}

export interface SessionToolContext extends ToolContext {
  peers: Peers;
}

export interface ToolOutput {
  /** For the model. The runtime cuts it to the cap, and spills the whole to a file. */
  text: string;
  /** The model sees them after the text. */
  images?: LoadedImage[];
  /** For display only. */
  details?: string;
  failed?: boolean;
  endsTurn?: boolean;
}

export interface ToolApproval extends Approval {
  /** What "Allow for this session" covers, such as one host. Unset: every call of the tool. */
  covers?: string;
}

export interface Tool<Input = unknown, Context extends ToolContext = ToolContext> extends ToolTraits {
  /** Every request carries it, so it is short. */
  description: string;
  input: z.ZodType<Input>;
  /** The JSON Schema of a tool from elsewhere. A model is told this, and `input` gets just what the model wrote. */
  inputSchema?: object;
  /** Where there are many such tools, a model finds them by search. */
  searchable?: boolean;
  /** A call that a restart cut short can simply run again. */
  isRepeatable?: boolean;
  /** What the progress message shows after the tool's name, such as the path. */
  subject?(input: Input): string;
  /** The command or call that it would run. The rules for commands then take the place of `approval`. */
  command?(input: Input, context: Context): CommandRequest | undefined;
  /** What a person must allow first, if anything. If it offers "Allow for this session", a grant answers it. */
  approval?(input: Input, context: Context): Promise<ToolApproval | undefined> | ToolApproval | undefined;
  /** A `Refusal` that it throws goes to the model, which can act on it. It ends soon after the turn's signal aborts. */
  run(input: Input, context: Context): Promise<ToolOutput>;
}

export type AnyTool = Tool<unknown, SessionToolContext>;

/** Infers the type of `input` for the tool's methods. */
export function defineTool<Input, Context extends ToolContext = ToolContext>(
  tool: Tool<Input, Context>,
): Tool<Input, Context> {
  return tool;
}

export function defineSessionTool<Input>(tool: Tool<Input, SessionToolContext>): Tool<Input, SessionToolContext> {
  return tool;
}
