import { defineAction } from "../src/discord/interactions/command.ts";
import { plain } from "../src/discord/markdown/escape.ts";
import { canReach, reachableSessions } from "../src/discord/reach.ts";
import { quiet, timestamp } from "../src/discord/view/message.ts";
import { taskStateOf } from "../src/sessions/run.ts";
import { STATE_WORDS } from "../src/sessions/summary.ts";
import { firstOf, titleOf } from "./wording.ts";

const TASKS_SHOWN = 12;
const WAITING = `✋ ${STATE_WORDS["waiting-for-person"]}`;

interface Row {
  /** Waiting for a person, then open, then ended. */
  rank: number;
  at: number;
  text: string;
}

export const tasks = defineAction({
  name: "tasks",
  description: "Show the runs of the last 7 days, those that wait for a person first",
  async run(context) {
    const { store, fleet, bindings } = context.bot;
    const [open, done, activity, listed] = await Promise.all([
      store.runs.all(),
      store.tasks.all(),
      fleet.activity(),
      reachableSessions(context),
    ]);
    const all = [...new Map([...open, ...done]).values()];
    const sessions = await fleet.records.findAll(all.map(({ sessionKey }) => sessionKey));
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
      const facts = quiet(
        waits ? WAITING : isQueued ? "queued" : taskStateOf(run),
        run.source === "cron" ? `${run.runtime}, cron` : run.runtime,
        timestamp(run.createdAt),
        !named && link,
      );
      const text = `${named || `**${plain(run.title, 50)}**`}\n${facts}`;
      return { rank: waits ? 0 : run.outcome ? 2 : 1, at: run.createdAt, text };
    });
    // A turn that a person started is no run, but it needs them all the same.
    const inRun = new Set(runs.flatMap((run) => (run.outcome ? [] : run.sessionKey)));
    for (const session of listed.filter(({ key }) => needsPerson(key) && !inRun.has(key))) {
      const text = `${linkTo(session.key) ?? titleOf(session)}\n${quiet(WAITING)}`;
      rows.push({ rank: 0, at: session.createdAt, text });
    }
    const texts = rows.sort((a, b) => a.rank - b.rank || b.at - a.at).map(({ text }) => text);
    return firstOf(texts, TASKS_SHOWN) || "No tasks here in the last 7 days.";
  },
});
