import { quote } from "../../src/base/text.ts";
import {
  type Action,
  type Context,
  defineAction,
  type Reply,
  type Suggestion,
} from "../../src/discord/interactions/command.ts";
import { may } from "../../src/discord/interactions/guard.ts";
import { plain } from "../../src/discord/markdown/escape.ts";
import type { Session } from "../../src/domain/session.ts";
import { CODING_AGENTS } from "../../src/transport/contracts/coding-agents.ts";
import { paged } from "../wording.ts";
import { acpTarget, inspect } from "./target.ts";

type Setting = "mode" | "model";

export async function suggestChoices(context: Context, setting: Setting): Promise<Suggestion[]> {
  const state = await inspect(context, await acpTarget(context), false);
  return state[setting].choices.map(({ name, value }) => ({ name, value }));
}

/** With no value, shows the current one and the choices. */
export async function chooseSetting(
  context: Context,
  session: Session,
  setting: Setting,
  value?: string,
): Promise<Reply> {
  const { bot } = context;
  if (value) {
    const mayLoosen = may(context, { action: "agent.loosen" });
    const choice = await bot.sessions
      .workerOf(session, CODING_AGENTS)
      .chooseForAgent({ key: session.key, setting, value, mayLoosen });
    return `The agent's ${setting} is now **${plain(choice.name, 80)}**.`;
  }
  const { current, choices } = (await inspect(context, session, true))[setting];
  if (choices.length === 0) return `This agent offers no choice of ${setting}.`;
  const lines = choices.map((choice) => `- ${quote(choice.value, 80)} ${plain(choice.description ?? choice.name, 80)}`);
  const above = [`The agent's ${setting} is ${current ? quote(current) : "its default"}. It offers:`];
  return paged(context, lines, 15, { above });
}

function settingAction(setting: Setting, description: string): Action {
  return defineAction({
    name: setting,
    description,
    does: setting === "mode" ? "agent.mode" : "session.model",
    isReadOnly: "value",
    isPublic: true,
    options: {
      value: {
        type: "string",
        description: `The new ${setting}`,
        suggest: async (context) => suggestChoices(context, setting),
      },
    },
    subject: (context) => acpTarget(context),
    run: (context, { value }, session) => chooseSetting(context, session, setting, value),
  });
}

export const model = settingAction("model", "Show or change the coding agent's model");
export const mode = settingAction("mode", "Show or change the coding agent's own mode, such as plan");
