import { type Action, defineAction } from "../../src/discord/interactions/command.ts";
import { resolveTarget } from "../../src/sessions/reach.ts";
import { sendMessage } from "../../src/sessions/send.ts";
import { target } from "../options.ts";
import { titleOf } from "../wording.ts";

function messaging(name: string, description: string, steer: boolean): Action {
  return defineAction({
    name,
    description,
    does: "session.send",
    usedIn: "channel",
    options: { message: { type: "string", description: "What to tell it", required: true }, target },
    async run(context, values) {
      const session = await resolveTarget(context, values.target);
      const joinsTurn = steer && (await context.bot.sessions.activity()).has(session.key);
      const { channelId } = await sendMessage(context, session, { text: values.message, steer });
      const caveat = session.acp ? " An agent that cannot be steered gets it after this turn, which `/stop` ends." : "";
      if (joinsTurn) return `${titleOf(session)} gets that at its next step.${caveat}`;
      return `Sent to ${titleOf(session)}. It answers ${channelId === context.place.channelId ? "here" : `in <#${channelId}>`}.`;
    },
  });
}

export const send = messaging("send", "Send a message to a session", false);
export const steer = messaging("steer", "Put a message into a session's running turn", true);
