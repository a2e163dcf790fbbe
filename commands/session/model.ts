import { quote, unquote } from "../../src/base/text.ts";
import { modelsOf } from "../../src/config/session-settings.ts";
import { defineAction } from "../../src/discord/interactions/command.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { SESSION_CONTROL } from "../../src/transport/contracts/session-control.ts";
import { chooseSetting, suggestChoices } from "../acp/settings.ts";
import { suggestions, suggestModels } from "../options.ts";

export const model = defineAction({
  name: "model",
  description: "Show or change this session's model",
  does: "session.model",
  isReadOnly: "value",
  isPublic: true,
  options: {
    value: {
      type: "string",
      description: "provider/id, or default",
      async suggest(context, ...rest) {
        if ((await sessionHere(context)).acp) return suggestChoices(context, "model");
        return [...(await suggestModels(context, ...rest)), ...suggestions(["default"])];
      },
    },
  },
  subject: sessionHere,
  async run(context, { value }, here) {
    const { sessions, settings } = context.bot;
    const inEffect = await sessions.inEffect(here);
    if (inEffect.acp) return chooseSetting(context, await sessions.assignWorker(here), "model", value);
    if (!value) return `The model is ${quote(modelsOf(settings, inEffect)[0] ?? "not set up")}.`;
    const session = await sessions.assignWorker(here);
    const chosen = unquote(value).toLowerCase() === "default" ? undefined : value;
    return `From the next turn, the model is ${quote(await sessions.workerOf(session, SESSION_CONTROL).setModel({ key: session.key, model: chosen }))}.`;
  },
});
