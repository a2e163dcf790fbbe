import { quote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import { timestamp } from "../../src/discord/view/message.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { resolveTarget } from "../../src/sessions/reach.ts";
import { target } from "../options.ts";
import { statusText } from "../wording.ts";

const TASK_CHARS = 700;

export const info = defineAction({
  name: "info",
  description: "Show all about one session",
  does: "session.view",
  isReadOnly: true,
  options: { target },
  async run(context, values) {
    const session = await resolveTarget(context, values.target);
    const thread = context.bot.bindings.of(session.key)?.place;
    return statusText(context.bot, session, [
      ["Task", plain(session.task ?? "none", TASK_CHARS)],
      ["Started", `${timestamp(session.createdAt)} by <@${session.startedBy}>`],
      ["Thread", thread ? `<#${thread.channelId}>` : "none"],
      ["Key", quote(session.key, 400)],
      ["Id", quote(sessionIdOf(session.key))],
      ["Last run", session.lastRunId ? quote(session.lastRunId) : "none"],
    ]);
  },
});
