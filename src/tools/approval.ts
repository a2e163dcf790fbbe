import { Refusal } from "../base/errors.ts";
import type { ToolUse } from "../domain/command-approval.ts";
import type { Answer } from "../domain/question.ts";
import { grant, isGranted } from "./grants.ts";
import type { AnyTool, SessionToolContext } from "./tool.ts";

/** Returns once the call may run, with what allowed it: a rule, a grant or a person. Undefined if it asks for nothing. */
export async function requireApproval(
  tool: AnyTool,
  input: unknown,
  context: SessionToolContext,
): Promise<ToolUse | undefined> {
  const { turn, callId } = context;
  const command = tool.command?.(input, context);
  if (command) {
    const verdict = await turn.approveCommand(callId, { ...command, isConfined: context.sandboxed });
    if ("deniedBy" in verdict) throw new Refusal(describeDenial(verdict.deniedBy));
    return { id: callId, tool: tool.name, detail: command.line, ...verdict };
  }
  const approval = tool.approval?.(input, context);
  if (!approval) return undefined;
  const use = { id: callId, tool: tool.name, detail: approval.detail };
  if (approval.offersSession && isGranted(turn.session, tool.name))
    return { ...use, allowedBy: { kind: "session-grant" } };
  const answer = await turn.ask(callId, approval);
  if (answer.decision !== "once" && answer.decision !== "session") throw new Refusal(describeDenial(answer));
  if (answer.decision === "session") await turn.update((session) => grant(session, tool.name));
  return { ...use, allowedBy: { kind: "answer", decision: answer.decision, by: answer.by } };
}

function describeDenial(answer: Answer): string {
  if ("by" in answer) return `${answer.by.name} denied this, so it did not run. Do not try to get around that.`;
  const cause = answer.decision === "timeout" ? "Nobody answered in 30 minutes" : "The approval lapsed";
  return `${cause}, so it was denied and did not run.`;
}
