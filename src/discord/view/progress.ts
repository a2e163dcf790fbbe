import { MINUTE, SECOND } from "../../base/clock.ts";
import { formatDuration } from "../../base/durations.ts";
import { count } from "../../base/text.ts";
import type { ActivityState } from "../../domain/activity.ts";
import type { PlanStep, ToolView, TurnEnd, TurnView } from "../../domain/post.ts";
import { sessionIdOf } from "../../domain/session-keys.ts";
import { code, plain } from "../markdown/escape.ts";
import { buttons, customId, type Part, quiet } from "./message.ts";

const PLAN_STEPS_SHOWN = 8;
const STATES: Record<ActivityState, string> = {
  queued: "⏳ **Queued**",
  working: "⚙️ **Working**",
  "waiting-for-person": "✋ **Waiting for a person**",
  "waiting-for-children": "⏳ **Waiting for another session**",
  "waiting-for-model": "⏳ **Waiting for the model's provider**",
};
const STEP_MARKS: Record<PlanStep["status"], string> = { completed: "☑", in_progress: "▸", pending: "☐" };
const TOOL_MARKS: Record<ToolView["status"], string> = { done: "✓", running: "▸", failed: "✗" };

const keyOf = (turnId: string): string => `${turnId}/progress`;

export function progressPart({ turnId, sessionKey, guest, state, elapsedMs, plan, tools }: TurnView): Part {
  const heading = [STATES[state], guest && plain(guest, 60), formatDuration(roundedElapsed(elapsedMs))]
    .filter(Boolean)
    .join(" · ");
  const open = plan.findIndex(({ status }) => status !== "completed");
  const current = open < 0 ? plan.length : open;
  const from = Math.max(0, Math.min(current - 2, plan.length - PLAN_STEPS_SHOWN));
  const steps = plan.slice(from, from + PLAN_STEPS_SHOWN);
  const content = [
    heading,
    ...steps.map(({ status, text }) => `${STEP_MARKS[status]} ${plain(text, 100)}`),
    ...(plan.length > steps.length ? [quiet(`${count(plan.length - steps.length, "more step")}`)] : []),
    ...tools.map(({ status, title }) => quiet(`${TOOL_MARKS[status]} ${code(title, 80)}`)),
  ].join("\n");
  const stop = buttons(["Stop", customId("stop", sessionIdOf(sessionKey), turnId)]);
  return { key: keyOf(turnId), messages: [{ content, components: [stop] }] };
}

export function shrunkProgress({ turnId, guest, toolCount, elapsedMs, parkedMs = 0, ending }: TurnEnd): Part {
  const verb = ending.stopped ? "Stopped after" : "Worked for";
  const content = quiet(
    guest && plain(guest, 60),
    `${verb} ${formatDuration(elapsedMs - parkedMs)}`,
    toolCount > 0 && count(toolCount, "tool"),
  );
  return { key: keyOf(turnId), messages: [{ content }], onlyIfShown: true };
}

/** Every change of the text costs an edit, so the clock ticks more slowly as time goes by. */
function roundedElapsed(ms: number): number {
  const step = ms < MINUTE ? 5 * SECOND : ms < 10 * MINUTE ? 30 * SECOND : MINUTE;
  return Math.max(SECOND, Math.floor(ms / step) * step);
}
