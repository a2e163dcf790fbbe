import { defineAction } from "../../src/discord/interactions/command.ts";
import { closeSession } from "../../src/sessions/close.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";
import { acpTarget } from "./target.ts";

export const close = defineAction({
  name: "close",
  description: "End the coding agent's process, and unbind its thread",
  isPublic: true,
  options: { target },
  async run(context, values) {
    const session = await acpTarget(context, values.target);
    const also = (await closeSession(context, session)).map((phrase) => `, and ${phrase}`).join("");
    return `Closed ${titleOf(session)}${also}. \`/focus\` brings it back with its context.`;
  },
});
