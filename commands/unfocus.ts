import { defineAction } from "../src/discord/interactions/command.ts";
import { unfocusHere } from "../src/sessions/focus.ts";
import { titleOf } from "./wording.ts";

export const unfocus = defineAction({
  name: "unfocus",
  description: "Unbind this thread. The session lives on",
  usedIn: "thread",
  usedBy: "thread-manager",
  isPublic: true,
  checksAccess: true,
  async run(context) {
    const { session, stoppedLateWork } = await unfocusHere(context);
    const stopped = stoppedLateWork ? ", and stopped the work that went on after its turn" : "";
    return `Unbound${stopped}. ${titleOf(session)} lives on; \`/focus\` brings it back.`;
  },
});
