import type { PromptMessage } from "../../domain/entry.ts";
import type { Turn } from "../runtime.ts";

const HEADING = "[Sent earlier, in a turn that could not start]";

/**
 * The messages of the turns just before this one that failed before the agent got them, as when a set-up fails. A native
 * agent reads those in its history. What was stopped is left out, since the agent would take it as wanted.
 */
export function undeliveredMessages({ transcript, begunAt, entries }: Turn): PromptMessage[] {
  const start = Math.max(
    0,
    // A turn that was parked has a hand-over of its own.
    transcript.lastIndexOf((entry) => entry.kind === "hand-over" && !entries.includes(entry)),
  );
  const own = transcript.length - begunAt;
  let unheard: PromptMessage[] = [];
  let wasHeard = false;
  for (const entry of transcript.from(start).slice(0, -own)) {
    if (entry.kind === "prompt") unheard.push(...entry.messages);
    else if (entry.kind === "hand-over" || entry.kind === "assistant") wasHeard = true;
    else if (entry.kind === "cut") unheard = [];
    else if (entry.kind === "parked") [unheard, wasHeard] = [[], false];
    else if (entry.kind === "end") {
      if (wasHeard || entry.stopped || entry.status !== "error") unheard = [];
      wasHeard = false;
    }
  }
  return unheard.map((message) => ({ ...message, text: `${HEADING}\n${message.text}` }));
}
