import { Refusal } from "../base/errors.ts";
import { runsWithoutApproval } from "../config/session-settings.ts";
import type { ToolUse } from "../domain/command-approval.ts";
import type { Answer } from "../domain/question.ts";
import { grant, isGranted } from "./grants.ts";
import type { AnyTool, CallingTurn, SessionToolContext, ToolApproval } from "./tool.ts";

/** Returns once the call may run, with what allowed it: a rule, a grant or a person. Undefined if it asks for nothing. */
export async function requireApproval(
  tool: AnyTool,
  input: unknown,
  context: SessionToolContext,
): Promise<ToolUse | undefined> {
  const { turn, callId } = context;
  const command = tool.command?.(input, context);
  if (command) {
    const isConfined = context.sandboxed && runsWithoutApproval(context.settings, turn.session);
    const verdict = await turn.approveCommand(callId, { ...command, isConfined });
    if ("deniedBy" in verdict) throw new Refusal(describeDenial(verdict.deniedBy));
    return { id: callId, tool: tool.name, detail: command.line, ...verdict };
  }
  const approval = await tool.approval?.(input, context);
  return approval && requireAnswer(turn, { id: callId, tool: tool.name }, approval);
}

/**
 * Returns once a grant or a person has allowed it. A tool calls this directly for what it only learns while running.
 */
export async function requireAnswer(
  turn: CallingTurn,
  { id, tool }: Pick<ToolUse, "id" | "tool">,
  { covers, ...approval }: ToolApproval,
): Promise<ToolUse> {
  const use = { id, tool, detail: approval.detail };
  const granted = covers ? `${tool} ${covers}` : tool;
  if (approval.offersSession && isGranted(turn.session, granted))
    return { ...use, allowedBy: { kind: "session-grant" } };
  const answer = await turn.ask(id, approval);
  if (answer.decision !== "once" && answer.decision !== "session") throw new Refusal(describeDenial(answer));
  if (answer.decision === "session") await turn.update((session) => grant(session, granted));
  return { ...use, allowedBy: { kind: "answer", decision: answer.decision, by: answer.by } };
}

function describeDenial(answer: Answer): string {
  if ("by" in answer) return `${answer.by.name} denied this, so it did not run. Do not try to get around that.`;
  const cause = answer.decision === "timeout" ? "Nobody answered in 30 minutes" : "The approval lapsed";
  return `${cause}, so it was denied and did not run.`;
}
