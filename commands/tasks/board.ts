import type { Bot } from "../../src/discord/bot.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import type { ActivityState } from "../../src/domain/activity.ts";
import { STATE_WORDS } from "../../src/domain/activity.ts";
import { type Run, type RunState, runStateOf } from "../../src/domain/run.ts";
import { homeOf, type Session } from "../../src/domain/session.ts";
import { reachableTasks, type Task } from "../../src/sessions/tasks.ts";
import { paged, titleOf } from "../wording.ts";

const PAGE_ROWS = 12;
const WAITING = `✋ ${STATE_WORDS["waiting-for-person"]}`;
const TURN_WORDS: Record<ActivityState, string> = { ...STATE_WORDS, working: "running", "waiting-for-person": WAITING };
const TASK_WORDS: Partial<Record<RunState, string>> = { cancelled: "stopped", timed_out: "timed out" };
const RUNTIME_WORDS: Record<Run["runtime"], string> = { subagent: "sub-agent", acp: "coding agent" };

/** A channel's own session has no name but its place. */
function titleWithoutThread(session: Session): string {
  if (session.depth > 0) return titleOf(session);
  const { guildId, channelId } = homeOf(session);
  return guildId ? `<#${channelId}>` : "**This DM**";
}

function rowOf({ bindings }: Bot, task: Task): string {
  const thread = bindings.of("run" in task ? task.run.sessionKey : task.session.key)?.place;
  const link = thread?.guildId && `<#${thread.channelId}>`;
  if ("session" in task)
    return `${link ?? titleWithoutThread(task.session)}\n${quiet(TURN_WORDS[task.state], "conversation")}`;

  const { run } = task;
  // A thread is named after the task that opened it.
  const named = run.opensSession && link;
  const state = runStateOf(run);
  const facts = quiet(
    task.state === "waiting-for-person" ? WAITING : task.state === "queued" ? "queued" : (TASK_WORDS[state] ?? state),
    `${run.source === "cron" ? "scheduled " : ""}${RUNTIME_WORDS[run.runtime]}`,
    timestamp(run.createdAt),
    !named && link,
  );
  return `${named || `**${plain(run.title, 50)}**`}\n${facts}`;
}

export const tasks = defineAction({
  name: "tasks",
  description: "Show all work in hand, then the tasks of the last 7 days",
  does: "session.view",
  isReadOnly: true,
  async run(context) {
    const rows = (await reachableTasks(context)).map((task) => rowOf(context.bot, task));
    return rows.length > 0 ? paged(context, rows, PAGE_ROWS) : "No tasks here in the last 7 days.";
  },
});
