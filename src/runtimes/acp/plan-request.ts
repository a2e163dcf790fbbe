import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { PLAN_MODE } from "../../domain/coding-agent.ts";
import { textOf } from "../../domain/entry.ts";
import type { Turn } from "../runtime.ts";
import type { AgentOptions } from "./options.ts";
import { outputOf } from "./tool-calls.ts";

const planInput = z.object({ plan: z.string().optional() }).catch({});

/** Whether the agent asks to stop planning, and to start the work. */
export function isPlanRequest({ toolCallId, kind, rawInput }: ToolCallUpdate, options: AgentOptions): boolean {
  // gemini's has no kind of its own.
  if (toolCallId.startsWith("exit_plan_mode__")) return true;
  const isInPlanMode = [options.get("mode"), options.get("collaboration_mode")].some(
    ({ current }) => current === PLAN_MODE,
  );
  return kind === "switch_mode" && (isInPlanMode || planInput.parse(rawInput).plan !== undefined);
}

/**
 * Shows the plan, and leaves it to a person. The caller then denies the request, so that the turn ends and holds no
 * process. Returns false where nobody asked for a plan and nobody is there to read it.
 */
export async function takePlan(turn: Turn, call: ToolCallUpdate, isTurnOver: boolean): Promise<boolean> {
  const { planning, acp } = turn.session;
  if (!planning && acp?.mode !== PLAN_MODE && !turn.place) return false;
  if (isTurnOver) return true;
  const input = planInput.parse(call.rawInput).plan;
  const text = (input ?? (call.kind === "switch_mode" ? outputOf(call) : "")).trim();
  await turn.update(() => ({ planning: { ...planning, offered: { turnId: turn.id, text } } }));
  // codex has said it already.
  const isShown = turn.entries.some((entry) => entry.kind === "assistant" && textOf(entry).includes(text));
  if (text && !isShown) await turn.say({ kind: "assistant", parts: [{ type: "text", text }] });
  return true;
}
