import { Refusal } from "../base/errors.ts";
import type { Answer } from "../domain/question.ts";
import { grant, isGranted } from "./grants.ts";
import type { AnyTool, SessionToolContext } from "./tool.ts";

/** Returns once the call may run: the tool asks for nothing, a rule or a grant covers it, or a person allows it. */
export async function requireApproval(tool: AnyTool, input: unknown, context: SessionToolContext): Promise<void> {
  const { turn, callId } = context;
  const command = tool.command?.(input, context);
  if (command) {
    const verdict = await turn.approveCommand(callId, command);
    if ("deniedBy" in verdict) throw new Refusal(describeDenial(verdict.deniedBy));
    return;
  }
  const approval = tool.approval?.(input, context);
  if (!approval || (approval.offersSession && isGranted(turn.session, tool.name))) return;
  const answer = await turn.ask(callId, approval);
  if (answer.decision === "session") await turn.update((session) => grant(session, tool.name));
  else if (answer.decision !== "once") throw new Refusal(describeDenial(answer));
}

function describeDenial(answer: Answer): string {
  if ("by" in answer) return `${answer.by.name} denied this, so it did not run. Do not try to get around that.`;
  const cause = answer.decision === "timeout" ? "Nobody answered in 30 minutes" : "The approval lapsed";
  return `${cause}, so it was denied and did not run.`;
}
