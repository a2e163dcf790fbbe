import { type APIModalInteractionResponseCallbackData, ComponentType, TextInputStyle } from "discord.js";
import { Refusal } from "../../src/base/errors.ts";
import { count, head } from "../../src/base/text.ts";
import { type Action, type Context, defineAction } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { customId } from "../../src/discord/view/message.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { requireChange, requirePassed, requireProject } from "../../src/shipping/admission.ts";
import { proposedMessage } from "../../src/shipping/commit-message.ts";
import { SHIPPING, shownTreeOf } from "../../src/shipping/contract.ts";
import { requireWay, type ShipWay, type Task } from "../../src/shipping/way.ts";

/** The most that Discord lets a text field hold. */
const MESSAGE_CHARS = 4000;

interface Choice extends Task {
  way: ShipWay;
  shownTree: string;
}

/** Reads only the store, as Discord waits three seconds for a form. The worker has the last word. */
async function choose({ bot }: Context, ways: ShipWay[], session: Session, how?: string): Promise<Choice> {
  const task = { session, project: await requireProject(bot, session), change: await requireChange(bot, session) };
  return { ...task, way: await requireWay(bot, ways, how, task), shownTree: shownTreeOf(task.change) };
}

async function formFor({ bot }: Context, choice: Choice): Promise<APIModalInteractionResponseCallbackData> {
  const { project, session, change, way, shownTree } = choice;
  requirePassed(project, change);
  const value = head(
    bot.settings.secrets.hide(way.message ?? (await proposedMessage(bot, session, change))),
    MESSAGE_CHARS,
  );
  return {
    custom_id: customId("ship", way.name, sessionIdOf(session.key), shownTree),
    title: `${way.label} · ${count(change.size.files, "file")}`,
    components: [
      {
        type: ComponentType.Label,
        label: way.messageLabel,
        component: { type: ComponentType.TextInput, custom_id: "message", style: TextInputStyle.Paragraph, value },
      },
    ],
  };
}

async function submit(context: Context, { session, way, shownTree }: Choice, message: string): Promise<string> {
  const { bot, member, place, cause } = context;
  const approver = { id: member.id, name: member.name };
  const request = { key: session.key, how: way.name, shownTree, cause, place, approver, message };
  const { ahead } = await bot.sessions.workerOf(session, SHIPPING).ship(request);
  return `${way.underWay}${ahead > 0 ? `, behind ${count(ahead, "change")}` : ""}.`;
}

export const shipCommand = (ways: ShipWay[]): Action =>
  defineAction({
    name: "ship",
    description: "Merge this task's checked change, or open its pull request",
    does: "task.ship",
    usedIn: "worktree",
    options: {
      how: { type: "string", description: "Default: the card's first choice", choices: ways.map(({ name }) => name) },
      message: { type: "string", description: "The commit message. Without it, a form opens" },
    },
    async run(context, { how, message }) {
      const choice = await choose(context, ways, await sessionHere(context), how);
      return message === undefined ? { modal: await formFor(context, choice) } : submit(context, choice, message);
    },
  });

/** A way's button on the card, and the form that it or `/ship` opens. */
export const shipComponent = (ways: ShipWay[]): Component => ({
  does: "task.ship",
  opensModal: true,
  async run(context, interaction, [how, id = "", shownTree]) {
    const session = await context.bot.store.sessions.findById(id);
    if (!session || !shownTree) throw new Refusal("This button has lapsed: its session no longer exists.");
    const choice = { ...(await choose(context, ways, session, how)), shownTree };
    if (!interaction.isModalSubmit()) return { modal: await formFor(context, choice) };
    const reply = await submit(context, choice, interaction.fields.getTextInputValue("message"));
    return interaction.isFromMessage() ? { leavesMessage: true } : { reply };
  },
});
