import type { Bot } from "../../src/discord/bot.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { groupsOf } from "../../src/discord/interactions/pager.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { quiet, timestamp } from "../../src/discord/view/message.ts";
import type { ActivityState } from "../../src/domain/activity.ts";
import { STATE_WORDS } from "../../src/domain/activity.ts";
import { type Run, type RunState, runStateOf } from "../../src/domain/run.ts";
import { homeOf, type Session } from "../../src/domain/session.ts";
import { SECTIONS, statusOf } from "../../src/domain/task-status.ts";
import { wordsFor } from "../../src/domain/wait.ts";
import { type BoardEntry, boardFor, DONE_DAYS, MOST_DONE } from "../../src/sessions/board.ts";
import { titleOf } from "../wording.ts";

const PAGE_ROWS = 12;
const WAITING = `✋ ${STATE_WORDS["waiting-for-person"]}`;
const TURN_WORDS: Record<ActivityState, string> = { ...STATE_WORDS, working: "running", "waiting-for-person": WAITING };
const RUN_WORDS: Partial<Record<RunState, string>> = { cancelled: "stopped", timed_out: "timed out" };
const RUNTIME_WORDS: Record<Run["runtime"], string> = { subagent: "sub-agent", acp: "coding agent" };

/** A channel's own session has no name but its place. */
function titleWithoutThread(session: Session): string {
  if (session.depth > 0) return titleOf(session);
  const { guildId, channelId } = homeOf(session);
  return guildId ? `<#${channelId}>` : "**This DM**";
}

/** `bound` leads to the session now. `last` is where it was, which may be archived or deleted. */
async function linksTo({ bindings, store }: Bot, sessionKey: string): Promise<{ bound?: string; last?: string }> {
  const place = bindings.of(sessionKey)?.place;
  if (place) return place.guildId ? { bound: `<#${place.channelId}>` } : {};
  const last = await store.bindings.lastThreadOf(sessionKey);
  return { last: last && `<#${last}>` };
}

function runWords(run: Run, state: ActivityState | undefined): string[] {
  if (!state) return [RUN_WORDS[runStateOf(run)] ?? runStateOf(run)];
  const isWaitingMidRun = state === "waiting-for-children" || state === "waiting-for-model";
  return isWaitingMidRun ? [TURN_WORDS.working, TURN_WORDS[state]] : [TURN_WORDS[state]];
}

/** A thread is named after the work that opened it, so its link can stand for the title. */
async function rowOf(bot: Bot, entry: BoardEntry): Promise<string> {
  const { bound, last } = await linksTo(bot, entry.kind === "run" ? entry.run.sessionKey : entry.session.key);
  const age = timestamp(entry.since);
  const reason = entry.wait && wordsFor(entry.wait);
  switch (entry.kind) {
    case "turn":
      return `${bound ?? titleWithoutThread(entry.session)}\n${quiet(reason ?? TURN_WORDS[entry.state], "conversation")}`;
    case "task": {
      const { task, session } = entry;
      const cardPlace = task.sessions.find(({ key }) => key === session.key)?.place;
      const link = !bound && (last ?? (cardPlace?.guildId && `<#${cardPlace.channelId}>`));
      const project = task.project && plain(task.project, 30);
      return `${bound ?? titleOf(session)}\n${quiet(statusOf(task).words, project, age, link)}`;
    }
    case "run": {
      const { run, state } = entry;
      const named = run.opensSession && bound;
      const kind = `${run.source === "cron" ? "scheduled " : ""}${RUNTIME_WORDS[run.runtime]}`;
      const facts = quiet(...(reason ? [reason] : runWords(run, state)), kind, age, !named && (bound ?? last));
      return `${named || `**${plain(run.title, 50)}**`}\n${facts}`;
    }
  }
}

export const tasks = defineAction({
  name: "tasks",
  description: "Show all work in hand, then the tasks of the last 7 days",
  does: "session.view",
  isReadOnly: true,
  async run(context) {
    const { bot } = context;
    const { entries, isCut } = await boardFor(context);
    if (entries.length === 0) return `No tasks here in the last ${DONE_DAYS} days.`;
    const rows = await Promise.all(
      Object.entries(SECTIONS)
        .flatMap(([section, title]) =>
          entries.filter((entry) => entry.section === section).map((entry) => ({ entry, title })),
        )
        .map(async ({ entry, title }, index, all) => {
          // A section that runs over has its heading on the next page too.
          const opensSection = index % PAGE_ROWS === 0 || all[index - 1]?.title !== title;
          return `${opensSection ? `### ${title}\n` : ""}${await rowOf(bot, entry)}`;
        }),
    );
    const pages = groupsOf(rows, PAGE_ROWS).map((group) => group.join("\n"));
    if (isCut) pages.push(`${pages.pop()}\n${quiet(`Done shows the latest ${MOST_DONE}.`)}`);
    return bot.pager.open(context, pages);
  },
});
