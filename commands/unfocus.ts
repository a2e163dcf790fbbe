import { Refusal } from "../src/base/errors.ts";
import { defineAction } from "../src/discord/interactions/command.ts";
import { unfocusHere } from "../src/sessions/focus.ts";
import { sessionHere } from "../src/sessions/reach.ts";
import { titleOf } from "./wording.ts";

export const unfocus = defineAction({
  name: "unfocus",
  description: "Unbind this thread. The session lives on",
  does: "session.unbind",
  usedIn: "thread",
  isPublic: true,
  async subject(context) {
    if (context.bot.bindings.at(context.place.channelId)) return sessionHere(context);
    throw new Refusal("No session is bound here. Use `/unfocus` in a bound thread.");
  },
  async run(context) {
    const { session, stoppedLateWork } = await unfocusHere(context);
    const stopped = stoppedLateWork ? ", and stopped the work that went on after its turn" : "";
    return `Unbound${stopped}. ${titleOf(session)} lives on; \`/focus\` brings it back.`;
  },
});
