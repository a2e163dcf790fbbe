import { defineAction } from "../src/discord/interactions/command.ts";
import { sessionHere } from "../src/discord/reach.ts";
import { stoppedText } from "./wording.ts";

export const stop = defineAction({
  name: "stop",
  description: "End the current turn or run, its descendants and its queued messages",
  isPublic: true,
  async run(context) {
    const { bot, member } = context;
    const session = await sessionHere(context);
    const stopped = session.worker ? await bot.fleet.workerOf(session).stop({ key: session.key, by: member.name }) : 0;
    if (stopped === 0 && session.depth === 0)
      return "Nothing is running here. `/subagents kill` stops a session that you spawned.";
    return stoppedText(session, stopped);
  },
});
