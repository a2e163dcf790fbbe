import { z } from "zod";
import { messageOf, Refusal, ShuttingDown, throwIfShuttingDown } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import { quote, shorten } from "../base/text.ts";
import type { Json } from "../domain/entry.ts";
import { requireApproval } from "./approval.ts";
import { allowedTools, type Policy, removalOf } from "./policy.ts";
import { offeredTools, unwrap } from "./search.ts";
import type { AnyTool, SessionToolContext, ToolOutput } from "./tool.ts";

export interface ToolCall {
  name: string;
  input: Json;
  /** Why its input could not be read, if it could not. */
  defect?: string;
}

export interface CallOptions {
  /** All of the registry's, so that a refusal can name the rule that removed one. */
  tools: AnyTool[];
  policy: Policy;
  context: SessionToolContext;
  log: Logger;
  /** The call is allowed and well formed. The title is the tool's name and subject. */
  onAccepted?(title: string): void;
  /** Awaited after any approval, just before the tool acts. */
  beforeRun?(): Promise<void>;
}

/**
 * The one way to call a tool: policy, input, approval, run. Whatever is wrong with the call becomes a failed output
 * that the model can act on; only a shutdown throws. The output holds no secret.
 */
export async function callTool(call: ToolCall, options: CallOptions): Promise<ToolOutput> {
  const { turn, settings } = options.context;
  let output: ToolOutput;
  try {
    output = await runStages(unwrap(call), options);
  } catch (error) {
    if (error instanceof ShuttingDown) throw error;
    if (!(error instanceof Refusal) && !turn.signal.aborted) options.log.error({ err: error }, `${call.name} failed.`);
    output = { text: messageOf(error), failed: true };
  }
  // A command that the shutdown cut short has no result: the next start says that its outcome is unknown.
  throwIfShuttingDown(turn.signal);
  const { text, details } = output;
  return { ...output, text: settings.secrets.hide(text), details: details && settings.secrets.hide(details) };
}

async function runStages(call: ToolCall, options: CallOptions): Promise<ToolOutput> {
  const { context } = options;
  const tool = findAllowed(call.name, options);
  if (tool.writesFiles && context.turn.session.planning)
    throw new Refusal("No file may change until a person has approved the plan. Say what you would change instead.");
  const input = parseInput(tool, call);
  options.onAccepted?.(`${tool.name} ${tool.subject?.(input) ?? ""}`.trim());
  const use = await requireApproval(tool, input, context);
  context.turn.signal.throwIfAborted();
  if (use) await context.turn.noteToolUse(use);
  if (!tool.isRepeatable) await options.beforeRun?.();
  return tool.run(input, context);
}

function findAllowed(name: string, { tools, policy }: CallOptions): AnyTool {
  const isNamed = (candidate: AnyTool): boolean => candidate.name.toLowerCase() === name.toLowerCase();
  const tool = tools.find(isNamed);
  if (!tool) {
    const offered = offeredTools(allowedTools(tools, policy));
    const forSearch = offered.find(isNamed);
    if (forSearch) return forSearch;
    throw new Refusal(
      `There is no tool ${quote(name)}. Yours: ${offered.map((each) => each.name).join(", ") || "none"}.`,
    );
  }
  const removedBy = removalOf(tool, policy);
  if (removedBy) throw new Refusal(`${tool.name} is not allowed in this session: ${removedBy} removes it.`);
  return tool;
}

function parseInput(tool: AnyTool, { input, defect }: ToolCall): unknown {
  if (defect) throw new Refusal(defect);
  // Some models write null for a parameter that they mean to leave out.
  const given = Object.entries(input ?? {}).filter(([, value]) => value !== null || tool.inputSchema);
  const parsed = tool.input.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  throw new Refusal(`Bad arguments for ${tool.name}:\n${shorten(z.prettifyError(parsed.error), 1000)}`);
}
