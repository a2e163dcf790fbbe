import { defineAction } from "../src/discord/interactions/command.ts";
import { sessionHere } from "../src/discord/reach.ts";
import { sessionsStillShown } from "../src/discord/still-shown.ts";
import type { Session } from "../src/domain/session.ts";
import { stoppedText } from "./wording.ts";

export const stop = defineAction({
  name: "stop",
  description: "Stop the work here, with its sub-agents and waiting messages",
  isPublic: true,
  async run(context) {
    const { bot, member, place } = context;
    const session = await sessionHere(context);
    const stop = async (each: Session): Promise<number> =>
      each.worker ? bot.fleet.workerOf(each).stop({ key: each.key, by: member.name }) : 0;
    const stopOthers = async (): Promise<string[]> => {
      const shown = await sessionsStillShown(bot, place);
      // A session's stop reaches its descendants.
      const keys = [session.key, ...shown.map(({ key }) => key)];
      const others = shown.filter(
        ({ key, lineage }) => key !== session.key && !lineage.some((above) => keys.includes(above)),
      );
      const counts = await Promise.all(others.map(stop));
      return others.flatMap((other, index) => (counts[index] ? stoppedText(other, counts[index]) : []));
    };
    const [stopped, lines] = await Promise.all([stop(session), stopOthers()]);
    if (stopped > 0) lines.unshift(stoppedText(session, stopped));
    if (lines.length > 0) return lines.join("\n");
    if (session.depth === 0) return "Nothing is running here. `/subagents kill` stops a session that you spawned.";
    return stoppedText(session, 0);
  },
});
