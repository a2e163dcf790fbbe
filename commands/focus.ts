import { defineAction } from "../src/discord/interactions/command.ts";
import { focusSession } from "../src/sessions/focus.ts";
import { focusNeeds } from "../src/sessions/ownership.ts";
import { resolveTarget } from "../src/sessions/reach.ts";
import { target } from "./options.ts";
import { atThreadLimit, titleOf } from "./wording.ts";

export const focus = defineAction({
  name: "focus",
  description: "Bind this thread to a session. In a channel, open a thread for it",
  does: ["session.resume", "session.move", "session.unbind"],
  usedIn: "channel",
  actsOnChoice: true,
  isPublic: true,
  options: { target: { ...target, description: "A number from /subagents list, a name, or last", required: true } },
  subject: (context, values) => resolveTarget(context, values.target),
  needs: (context, session) => focusNeeds(context, session),
  async run(context, _, session) {
    const focused = await focusSession(context, session);
    const title = titleOf(session);
    if (focused === "already-here") return `${title} is already bound here.`;
    if (focused === "here")
      return `What you write here now goes to ${title}.\n-# ${context.bot.threads.timersAt(context.place)}`;
    const { newThread } = focused;
    if ("opensAt" in newThread) return `${title} gets a new thread ${atThreadLimit(newThread.opensAt)}`;
    return `${title} is now in <#${newThread.channelId}>`;
  },
});
