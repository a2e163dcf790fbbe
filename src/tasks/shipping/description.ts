import { head } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import { commitMessageIn } from "../../domain/commit-block.ts";
import { type Entry, rawTextOf } from "../../domain/entry.ts";
import { closingOnly } from "../../domain/issue-references.ts";
import type { Task } from "../../domain/task.ts";
import type { TaskEvent } from "../../domain/task-events.ts";
import type { Turn } from "../../runtimes/runtime.ts";
import { stepTurnOf } from "../changes/snapshots.ts";
import { tidyMessage } from "./commit-message.ts";

/** The form holds 4,000, and needs room for what Bobbin adds. */
const MESSAGE_CHARS = 3500;

const isToolUse = ({ kind }: Entry): boolean => kind === "tool-result" || kind === "activity";

/** The commit message that a turn wrote for the files as it left them. One that a tool call follows may be outdated. */
export function describedIn(settings: Settings, { entries, session }: Turn, task: Task): TaskEvent | undefined {
  const written = entries
    .slice(entries.findLastIndex(isToolUse) + 1)
    .map((entry) => entry.kind === "assistant" && commitMessageIn(rawTextOf(entry)))
    .findLast(Boolean);
  const message = written && head(closingOnly(tidyMessage(settings, written)), MESSAGE_CHARS);
  if (!message || task.size.files === 0) return undefined;
  return { type: "described", description: { tree: task.tree, message, sessionKey: session.key } };
}

/** The request that begins the task's work, or its new work after a merge. */
export function requestedIn(turn: Turn, task: Task): TaskEvent | undefined {
  const [mail] = turn.mails;
  if (task.request || !mail || mail.purpose || mail.kind === "announce") return undefined;
  // A word of thanks for the merge asks for no work, and so the agent uses no tool.
  if (task.merged && !turn.entries.some(isToolUse)) return undefined;
  const { title, sessionKey } = task.steps.find((step) => step.turn)?.turn ?? stepTurnOf(turn);
  return { type: "requested", request: { title, sessionKey } };
}
