import { count, head, quote, tail } from "../../base/text.ts";
import { checkOf } from "../../domain/change.ts";
import type { Entry } from "../../domain/entry.ts";
import { isReset, type Line, linesOf } from "../../domain/history.ts";
import type { Task } from "../../domain/task.ts";

const CONVERSATION_CHARS = 20_000;
const LINE_CHARS = { user: 8000, assistant: 1500, note: 300, tool: 0 } satisfies Record<Line["role"], number>;
const SPEAKERS = { user: "To the agent", assistant: "The agent", note: "Note", tool: "" };
const PLAN_CHARS = 15_000;
const CHECK_CHARS = 3000;

const OPENING =
  "[Hand-over from Bobbin: another agent began this task and cannot go on, so you take over in the same worktree. Finish what is still open of the requests below, and do nothing twice. The messages that wait for an answer follow this one. Look at the files first: it may have stopped in the middle of an edit]";

/** All that the next agent learns of the work so far. It takes no model, as the outgoing one may be at its limit. */
export function gistOf(entries: Entry[], task: Task): string {
  const { plan, request, round, merged } = task;
  return [
    OPENING,
    `## The conversation, without its tool calls\n\n${conversationOf(entries)}`,
    (round || merged) &&
      `Earlier work of this conversation is merged.${request ? ` The present work began with ${quote(request.title)}.` : ""}`,
    plan && `## The plan that a person approved\n\n${quoted(clipped(plan.text, PLAN_CHARS))}`,
    `## The files\n\n${[...fileLines(task), ...checkLines(task)].join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The first request, and as much of the end as fits. What a reset has cleared stays forgotten. */
function conversationOf(entries: Entry[]): string {
  const reset = entries.findLastIndex(isReset);
  const [first = "Nothing has been said yet.", ...rest] = linesOf(entries.slice(reset + 1))
    .filter(({ role }) => role !== "tool")
    .map(({ role, text }) => `${SPEAKERS[role]}:\n${quoted(clipped(text.trim(), LINE_CHARS[role]))}`);
  let room = CONVERSATION_CHARS - first.length;
  const start = rest.findLastIndex(({ length }) => {
    room -= length;
    return room < 0;
  });
  const gap = start < 0 ? [] : [`[${count(start + 1, "message")} left out]`];
  return [first, ...gap, ...rest.slice(start + 1)].join("\n\n");
}

/** The end of a message often holds its conclusion, so the middle goes. */
function clipped(text: string, most: number): string {
  return text.length > most ? `${head(text, most / 2)}\n[…]\n${tail(text, most / 2)}` : text;
}

/** So that nothing in it can pass for a part of the gist. Blank lines go, which keeps its size in bounds. */
const quoted = (text: string): string => `> ${text.split(/[\r\n]+/).join("\n> ")}`;

function fileLines({ size: { files, added, removed, largest }, from }: Task): string[] {
  if (files === 0) return ["No file has changed yet."];
  return [
    `${count(files, "file")} changed (+${added} −${removed}). \`git status\` and \`git diff ${from.slice(0, 12)}\` show all of it. The largest:`,
    ...largest.map((file) => `- ${quote(file.path)} +${file.added} −${file.removed}`),
  ];
}

function checkLines(task: Task): string[] {
  if (task.size.files === 0 || !task.observed.needsCheck) return [];
  const { state, summary, output } = checkOf(task) ?? {};
  if (state === "passed") return ["The check passed on these files."];
  if (state !== "failed") return ["The check has not run on these files."];
  return [`The check failed on these files: ${summary}`, ...(output ? [quoted(clipped(output, CHECK_CHARS))] : [])];
}
