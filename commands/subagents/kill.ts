import { count, unquote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { reachableSessions, resolveTarget } from "../../src/discord/reach.ts";
import type { Session } from "../../src/domain/session.ts";
import { suggestions, suggestSessions, target } from "../options.ts";
import { stoppedText } from "../wording.ts";

export const kill = defineAction({
  name: "kill",
  description: "Stop a session's work, and that of its sub-agents",
  options: {
    target: {
      ...target,
      description: "A number from /subagents list, a name, last, or all",
      suggest: async (...input) => [...suggestions(["all"]), ...(await suggestSessions(...input))],
    },
  },
  async run(context, values) {
    const { bot, member } = context;
    const stop = (session: Session): Promise<number> =>
      bot.fleet.workerOf(session).stop({ key: session.key, by: member.name });
    if (unquote(values.target ?? "").toLowerCase() !== "all") {
      const session = await resolveTarget(context, values.target);
      return stoppedText(session, await stop(session));
    }
    const [sessions, activity] = await Promise.all([reachableSessions(context), bot.fleet.activity()]);
    const busy = sessions.filter(({ key }) => activity.has(key));
    const keys = new Set(busy.map(({ key }) => key));
    await Promise.all(busy.filter(({ lineage }) => !lineage.some((key) => keys.has(key))).map(stop));
    return busy.length > 0 ? `Stopped ${count(busy.length, "session")}.` : "Nothing is running here.";
  },
});
