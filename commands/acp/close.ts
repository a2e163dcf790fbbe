import { count } from "../../src/base/text.ts";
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
    const { bot, member, cause } = context;
    const session = await acpTarget(context, values.target);
    const binding = bot.bindings.of(session.key);
    if (binding) bot.access.requireThreadManager(member, binding);
    // First, so that neither a firing nor a crash leaves a closed session with a running schedule.
    const paused = await bot.scheduler.pauseAllOf(session.key, cause);
    await bot.fleet.workerOf(session).close({ key: session.key, by: member.name });
    if (binding) await bot.bindings.unbind(binding.place.channelId);
    const schedules = paused > 0 ? `, and paused ${count(paused, "schedule")}` : "";
    return `Closed ${titleOf(session)}${schedules}. \`/focus\` brings it back with its context.`;
  },
});
