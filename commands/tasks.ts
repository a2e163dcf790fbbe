import { defineAction } from "../src/discord/interactions/command.ts";
import { plain } from "../src/discord/markdown/escape.ts";
import { canReach, reachableSessions } from "../src/discord/reach.ts";
import { quiet, timestamp } from "../src/discord/view/message.ts";
import type { ActivityState } from "../src/domain/activity.ts";
import { STATE_WORDS } from "../src/domain/activity.ts";
import { type Run, type TaskState, taskStateOf } from "../src/domain/run.ts";
import { homeOf, type Session } from "../src/domain/session.ts";
import { paged, titleOf } from "./wording.ts";

const PAGE_ROWS = 12;
const WAITING = `✋ ${STATE_WORDS["waiting-for-person"]}`;
const TURN_WORDS: Record<ActivityState, string> = { ...STATE_WORDS, working: "running", "waiting-for-person": WAITING };
const TASK_WORDS: Partial<Record<TaskState, string>> = { cancelled: "stopped", timed_out: "timed out" };
const RUNTIME_WORDS: Record<Run["runtime"], string> = { subagent: "sub-agent", acp: "coding agent" };

/** A channel's own session has no name but its place. */
function titleWithoutThread(session: Session): string {
  if (session.depth > 0) return titleOf(session);
  const { guildId, channelId } = homeOf(session);
  return guildId ? `<#${channelId}>` : "**This DM**";
}

interface Row {
  /** Waiting for a person, then open, then ended. */
  rank: number;
  at: number;
  text: string;
}

export const tasks = defineAction({
  name: "tasks",
  description: "Show all work in hand, then the tasks of the last 7 days",
  async run(context) {
    const { store, fleet, bindings } = context.bot;
    const [open, done, activity, listed] = await Promise.all([
      store.runs.all(),
      store.tasks.all(),
      fleet.activity(),
      reachableSessions(context),
    ]);
    const all = [...new Map([...open, ...done]).values()];
    const sessions = await fleet.records.findAll([...all.map(({ sessionKey }) => sessionKey), ...activity.keys()]);
    const reachable = new Set(
      [...listed, ...sessions.filter((session) => canReach(context, session))].map(({ key }) => key),
    );
    const runs = all.filter(({ sessionKey }) => reachable.has(sessionKey));

    const needsPerson = (key: string): boolean => activity.get(key)?.state === "waiting-for-person";
    const linkTo = (key: string): string | undefined => {
      const place = bindings.of(key)?.place;
      return place?.guildId && `<#${place.channelId}>`;
    };
    const rows = runs.map((run): Row => {
      const waits = !run.outcome && needsPerson(run.sessionKey);
      const isQueued = !run.outcome && activity.get(run.sessionKey)?.state === "queued";
      const link = linkTo(run.sessionKey);
      // A thread is named after the task that opened it.
      const named = run.opensSession && link;
      const state = taskStateOf(run);
      const facts = quiet(
        waits ? WAITING : isQueued ? "queued" : (TASK_WORDS[state] ?? state),
        `${run.source === "cron" ? "scheduled " : ""}${RUNTIME_WORDS[run.runtime]}`,
        timestamp(run.createdAt),
        !named && link,
      );
      const text = `${named || `**${plain(run.title, 50)}**`}\n${facts}`;
      return { rank: waits ? 0 : run.outcome ? 2 : 1, at: run.createdAt, text };
    });
    // A turn that a message started is no run, but it is work in hand all the same.
    const inRun = new Set(runs.flatMap((run) => (run.outcome ? [] : run.sessionKey)));
    for (const session of sessions) {
      const { key, lastTurnAt, createdAt } = session;
      const state = activity.get(key)?.state;
      if (!state || inRun.has(key) || !reachable.has(key)) continue;
      const text = `${linkTo(key) ?? titleWithoutThread(session)}\n${quiet(TURN_WORDS[state], "conversation")}`;
      rows.push({ rank: needsPerson(key) ? 0 : 1, at: lastTurnAt ?? createdAt, text });
    }
    const texts = rows.sort((a, b) => a.rank - b.rank || b.at - a.at).map(({ text }) => text);
    return texts.length > 0 ? paged(context, texts, PAGE_ROWS) : "No tasks here in the last 7 days.";
  },
});
