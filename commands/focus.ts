import { Refusal } from "../src/base/errors.ts";
import { timeOf } from "../src/discord/connection.ts";
import { defineAction } from "../src/discord/interactions/command.ts";
import { moveToNewThread } from "../src/discord/moving.ts";
import { resolveTarget } from "../src/discord/reach.ts";
import { target } from "./options.ts";
import { atThreadLimit, titleOf } from "./wording.ts";

export const focus = defineAction({
  name: "focus",
  description: "Bind this thread to a session. In a channel, open a thread for it",
  isPublic: true,
  options: { target: { ...target, description: "A number from /subagents list, a name, or last", required: true } },
  async run(context, values) {
    const { bot, member, place, cause } = context;
    const session = await resolveTarget(context, values.target);
    if (session.depth === 0) throw new Refusal("A channel's own session takes no thread. Mention Bobbin to reach it.");
    const [here, there] = [bot.bindings.at(place.channelId), bot.bindings.of(session.key)];
    if (here && here === there) return `${titleOf(session)} is already bound here.`;
    // Both lose their binding, so both need the right to unfocus.
    for (const binding of [here, there]) if (binding) bot.access.requireThreadManager(member, binding);
    bot.bindings.requireEnabled();

    if (place.guildId && !place.parentId) {
      const thread = await moveToNewThread(bot, { session, at: place, memberId: member.id }, cause);
      if ("opensAt" in thread) return `${titleOf(session)} gets a new thread ${atThreadLimit(thread.opensAt)}`;
      return `${titleOf(session)} is now in <#${thread.channelId}>`;
    }
    await bot.threads.requireCanPost(place);
    // Behind the messages that were sent before it, which belong to whatever was bound then.
    await bot.inbound.run(place.channelId, () => bot.bindings.bind(session, place, member.id, timeOf(cause)));
    return `What you write here now goes to ${titleOf(session)}.\n-# ${bot.threads.timersAt(place)}`;
  },
});
