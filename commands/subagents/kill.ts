import { count, unquote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { resolveTarget } from "../../src/sessions/reach.ts";
import { stopAllInReach, stopSession } from "../../src/sessions/stop.ts";
import { suggestions, suggestSessions, target } from "../options.ts";
import { stoppedText } from "../wording.ts";

export const kill = defineAction({
  name: "kill",
  description: "Stop a session's work, and that of its sub-agents",
  does: "session.stop",
  usedIn: "channel",
  options: {
    target: {
      ...target,
      description: "A number from /subagents list, a name, last, or all",
      suggest: async (...input) => [...suggestions(["all"]), ...(await suggestSessions(...input))],
    },
  },
  async run(context, values) {
    if (unquote(values.target ?? "").toLowerCase() !== "all") {
      const session = await resolveTarget(context, values.target);
      return stoppedText(session, await stopSession(context, session));
    }
    const stopped = await stopAllInReach(context);
    return stopped > 0 ? `Stopped ${count(stopped, "session")}.` : "Nothing is running here.";
  },
});
