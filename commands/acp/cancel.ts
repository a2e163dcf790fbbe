import { defineAction } from "../../src/discord/interactions/command.ts";
import { stopSession } from "../../src/sessions/stop.ts";
import { target } from "../options.ts";
import { stoppedText } from "../wording.ts";
import { acpTarget } from "./target.ts";

export const cancel = defineAction({
  name: "cancel",
  description: "Stop the coding agent's turn. The session stays",
  does: "session.stop",
  isPublic: true,
  options: { target },
  async run(context, values) {
    const session = await acpTarget(context, values.target);
    return stoppedText(session, await stopSession(context, session));
  },
});
