import { defineAction } from "../../src/discord/interactions/command.ts";
import { closeSession } from "../../src/sessions/close.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";
import { acpTarget } from "./target.ts";

export const close = defineAction({
  name: "close",
  description: "End the coding agent's process, and unbind its thread",
  does: "session.close",
  isPublic: true,
  options: { target },
  subject: (context, values) => acpTarget(context, values.target),
  async run(context, _, session) {
    const also = (await closeSession(context, session)).map((phrase) => `, and ${phrase}`).join("");
    return `Closed ${titleOf(session)}${also}. \`/focus\` brings it back with its context.`;
  },
});
