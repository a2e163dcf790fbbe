import { defineAction } from "../../src/discord/interactions/command.ts";
import { resetSession } from "../../src/sessions/close.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { isDamagedSession } from "../../src/store/damaged-session.ts";
import { titleOf } from "../wording.ts";

export const reset = defineAction({
  name: "reset",
  description: "Start this session's conversation afresh",
  does: "session.reset",
  isPublic: true,
  subject: sessionHere,
  async run(context, _, session) {
    await resetSession(context, session);
    const lost = isDamagedSession(session)
      ? " Its record was damaged, so it is back to the default folder and model."
      : "";
    return `${titleOf(session)} starts afresh with your next message. Its files are untouched.${lost}`;
  },
});
