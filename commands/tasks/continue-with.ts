import { ComponentType } from "discord.js";
import { Refusal } from "../../src/base/errors.ts";
import type { ComponentGroup } from "../../src/discord/interactions/component.ts";
import { sessionButton } from "../../src/discord/interactions/session-buttons.ts";
import { customId, type Row } from "../../src/discord/view/message.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { operationRequestOf } from "../../src/tasks/changes/discard-session.ts";
import { TASKS } from "../../src/tasks/contract.ts";
import { CONTINUE_WITH } from "../../src/tasks/handover/offer.ts";

/** Discord's limits on a menu. */
const MOST_OPTIONS = 25;
const OPTION_CHARS = 100;

const menu = sessionButton({
  does: "task.hand-over",
  isReadOnly: true,
  async run({ bot }, _interaction, _details, session) {
    const { agents, count } = await bot.sessions.workerOf(session, TASKS).offerHandover({ key: session.key });
    const options = agents
      .filter(({ length }) => length <= OPTION_CHARS)
      .slice(0, MOST_OPTIONS)
      .map((name) => ({ label: name, value: name }));
    if (options.length === 0)
      throw new Refusal("No other agent is free to take this task. Install a coding agent, or add a model.");
    const custom_id = customId(CONTINUE_WITH, sessionIdOf(session.key), "choose", String(count));
    const row: Row = {
      type: ComponentType.ActionRow,
      components: [{ type: ComponentType.StringSelect, custom_id, placeholder: "Choose an agent", options }],
    };
    return { reply: { text: "Who should go on? It gets this conversation's gist and the files.", components: [row] } };
  },
});

const choose = sessionButton({
  does: "task.hand-over",
  async run(context, interaction, [, , count], session) {
    const [agent] = interaction.isStringSelectMenu() ? interaction.values : [];
    if (!agent) throw new Refusal("No agent was chosen. Choose one from the menu.");
    const request = { ...operationRequestOf(context, session), agent, count: Number(count) };
    await context.bot.sessions.workerOf(session, TASKS).handOver(request);
    return { content: "Handed over." };
  },
});

export const continueWith: ComponentGroup = { index: 1, acts: { menu, choose } };
