import { quote } from "../../src/base/text.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import type { Fact } from "../../src/domain/post.ts";
import { target } from "../options.ts";
import { statusText } from "../wording.ts";
import { acpTarget, inspect } from "./target.ts";

export const status = defineAction({
  name: "status",
  description: "Show the coding agent's state, mode and model",
  does: "session.view",
  isReadOnly: true,
  options: { target },
  async run(context, values) {
    const session = await acpTarget(context, values.target);
    const { running, agent, mode, model } = await inspect(context, session, false);
    const known = Object.entries({
      Program: agent,
      Mode: mode.current ?? session.acp?.mode,
      Title: session.acp?.title,
      "Its session": session.acp?.sessionId,
    }).flatMap(([label, value]): Fact[] => (value ? [[label, quote(value)]] : []));
    const shown = { ...session, acp: session.acp && { ...session.acp, model: model.current ?? session.acp.model } };
    return statusText(context.bot, shown, [
      ["Process", running ? "running" : "ended; the next message brings it back"],
      ...known,
    ]);
  },
});
