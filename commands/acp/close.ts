import { defineAction } from "../../src/discord/interactions/command.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";
import { acpTarget } from "./target.ts";

export const close = defineAction({
  name: "close",
  description: "End the coding agent's process, and unbind its thread",
  isPublic: true,
  options: { target },
  async run(context, values) {
    const { bot, member } = context;
    const session = await acpTarget(context, values.target);
    const binding = bot.bindings.of(session.key);
    if (binding) bot.access.requireSteward(member, binding);
    await bot.fleet.workerOf(session).close({ key: session.key, by: member.name });
    if (binding) await bot.bindings.unbind(binding.place.channelId);
    return `Closed ${titleOf(session)}. \`/focus\` brings it back with its context.`;
  },
});
