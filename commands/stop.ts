import { defineAction } from "../src/discord/interactions/command.ts";
import { sessionHere } from "../src/sessions/reach.ts";
import { stopWorkHere } from "../src/sessions/stop.ts";

import { stoppedText } from "./wording.ts";

export const stop = defineAction({
  name: "stop",
  description: "Stop the work here, with its sub-agents and waiting messages",
  does: "session.stop",
  isPublic: true,
  async run(context) {
    const session = await sessionHere(context);
    const stopped = await stopWorkHere(context, session);
    if (stopped.length > 0) return stopped.map((each) => stoppedText(each.session, each.count)).join("\n");
    if (session.depth === 0) return "Nothing is running here. `/subagents kill` stops a session that you spawned.";
    return stoppedText(session, 0);
  },
});
