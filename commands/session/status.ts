import { defineAction } from "../../src/discord/interactions/command.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { statusText } from "../wording.ts";

export const status = defineAction({
  name: "status",
  description: "Show this session's model, context use, cost and timers",
  does: "session.view",
  isReadOnly: true,
  async run(context) {
    const { bot, place } = context;
    const unbound = place.parentId && !bot.bindings.at(place.channelId);
    const text = await statusText(bot, await sessionHere(context));
    return unbound ? `No session is bound here. A mention reaches this one:\n${text}` : text;
  },
});
