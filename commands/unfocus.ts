import { Refusal } from "../src/base/errors.ts";
import { defineAction } from "../src/discord/interactions/command.ts";
import { titleOf } from "./wording.ts";

export const unfocus = defineAction({
  name: "unfocus",
  description: "Unbind this thread. The session lives on",
  isPublic: true,
  checksAccess: true,
  async run({ bot, member, place }) {
    const binding = bot.bindings.at(place.channelId);
    if (!binding) throw new Refusal("No session is bound here. Use `/unfocus` in a bound thread.");
    bot.access.requireThreadManager(member, binding);
    // Behind the messages that were sent before it, which still belong to the session.
    await bot.inbound.run(place.channelId, () => bot.bindings.unbind(place.channelId));
    const session = await bot.fleet.records.get(binding.sessionKey);
    const stopped = (await bot.fleet.stopLateWork(session)) ? ", and stopped the work that went on after its turn" : "";
    return `Unbound${stopped}. ${titleOf(session)} lives on; \`/focus\` brings it back.`;
  },
});
