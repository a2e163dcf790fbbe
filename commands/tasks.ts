import { defineAction } from "../src/discord/interactions/command.ts";
import { plain } from "../src/discord/markdown/escape.ts";
import { canReach, reachableSessions } from "../src/discord/reach.ts";
import { timestamp } from "../src/discord/view/message.ts";
import { taskStateOf } from "../src/sessions/run.ts";
import { STATE_WORDS } from "../src/sessions/summary.ts";
import { firstOf, titleOf } from "./wording.ts";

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
    const rows = runs.map((run) => {
      const waits = !run.outcome && needsPerson(run.sessionKey);
      const state = waits ? `✋ ${STATE_WORDS["waiting-for-person"]}` : taskStateOf(run);
      const source = run.source === "cron" ? `${run.runtime}, cron` : run.runtime;
      const facts = [state, `**${plain(run.title, 50)}**`, source, timestamp(run.createdAt), linkTo(run.sessionKey)];
      return { rank: waits ? 0 : run.outcome ? 2 : 1, at: run.createdAt, facts };
    });
    // A turn that a person started is no run, but it needs them all the same.
    const inRun = new Set(runs.flatMap((run) => (run.outcome ? [] : run.sessionKey)));
    for (const session of listed.filter(({ key }) => needsPerson(key) && !inRun.has(key))) {
      rows.push({
        rank: 0,
        at: session.createdAt,
        facts: [`✋ ${STATE_WORDS["waiting-for-person"]}`, titleOf(session), linkTo(session.key)],
      });
    }
    rows.sort((a, b) => a.rank - b.rank || b.at - a.at);
    return (
      firstOf(
        rows.map(({ facts }) => facts.filter(Boolean).join(" · ")),
        15,
      ) || "No tasks here in the last 7 days."
    );
  },
});
