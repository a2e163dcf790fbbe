import { defineAction } from "../../src/discord/interactions/command.ts";
import { sessionHere } from "../../src/discord/reach.ts";
import { titleOf } from "../wording.ts";

export const reset = defineAction({
  name: "reset",
  description: "Start this session's conversation afresh",
  isPublic: true,
  async run(context) {
    const session = await sessionHere(context);
    if (session.worker) await context.bot.fleet.workerOf(session).reset({ key: session.key, by: context.member.name });
    return `${titleOf(session)} starts afresh with your next message. Its files are untouched.`;
  },
});
