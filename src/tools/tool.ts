import type { z } from "zod";
import type { Agent } from "../config/agents.ts";
import type { Settings } from "../config/settings.ts";
import type { Turn } from "../runtimes/runtime.ts";
import type { Peers } from "../sessions/peers.ts";
import type { Approval } from "../sessions/question.ts";
import type { Clock } from "../time/clock.ts";
import type { Processes } from "../workspace/processes.ts";
import type { ToolName } from "./names.ts";

export interface ToolContext {
  turn: Turn;
  settings: Settings;
  clock: Clock;
  agent: Agent;
  /** The session's folder, which exists. */
  workspace: string;
  sandboxed: boolean;
  processes: Processes;
  /** The same when the call is taken up again after a restart. */
  callId: string;
}

export interface SessionToolContext extends ToolContext {
  peers: Peers;
}

export interface ToolOutput {
  /** For the model. The loop cuts it to the cap, and spills the whole to a file. */
  text: string;
  /** For display only. */
  details?: string;
  failed?: boolean;
  endsTurn?: boolean;
}

export interface Tool<Input = unknown, Context extends ToolContext = ToolContext> {
  name: ToolName;
  /** Every request carries it, so it is short. */
  description: string;
  input: z.ZodType<Input>;
  /** What the progress message shows after the tool's name, such as the path. */
  subject?(input: Input): string;
  /** What a person must allow first, if anything. */
  approval?(input: Input, context: Context): Approval | undefined;
  /** A `Refusal` that it throws goes to the model, which can act on it. It ends soon after the turn's signal aborts. */
  run(input: Input, context: Context): Promise<ToolOutput>;
}

/** Infers the type of `input` for the tool's methods. */
export function defineTool<Input, Context extends ToolContext = ToolContext>(
  tool: Tool<Input, Context>,
): Tool<Input, Context> {
  return tool;
}

export function defineSessionTool<Input>(tool: Tool<Input, SessionToolContext>): Tool<Input, SessionToolContext> {
  return tool;
}
