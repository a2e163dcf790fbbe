import { type APIModalInteractionResponseCallbackData, ComponentType, TextInputStyle } from "discord.js";
import { Refusal } from "../../src/base/errors.ts";
import { count, head, quote } from "../../src/base/text.ts";
import { type Action, type Context, defineAction, type Reply } from "../../src/discord/interactions/command.ts";
import type { Component } from "../../src/discord/interactions/component.ts";
import { customId } from "../../src/discord/view/message.ts";
import { alreadyFailingOn } from "../../src/domain/change.ts";
import { closingOnly, withFixes } from "../../src/domain/issue-references.ts";
import type { Session } from "../../src/domain/session.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { needsConsent } from "../../src/domain/warnings.ts";
import { sessionHere } from "../../src/sessions/reach.ts";
import { shownTreeOf, TASKS } from "../../src/tasks/contract.ts";
import { SHIP_METHODS } from "../../src/tasks/ship-methods.ts";
import { requireChange, requirePassed } from "../../src/tasks/shipping/admission.ts";
import { proposedMessage } from "../../src/tasks/shipping/commit-message.ts";
import { requireMethod, type ShipMethod, type Shippable } from "../../src/tasks/shipping/method.ts";
import { warningQuestion } from "./warning-question.ts";

/** The most that Discord lets a text field hold. */
const MESSAGE_CHARS = 4000;

interface Choice extends Shippable {
  method: ShipMethod;
  shownTree: string;
  consent?: string;
}

/** Reads only the store, as Discord waits three seconds for a form. The worker checks again. */
async function choose({ bot }: Context, session: Session, how?: string): Promise<Choice> {
  const shippable = await requireChange(bot, session);
  return {
    ...shippable,
    method: await requireMethod(bot, SHIP_METHODS, how, shippable),
    shownTree: shownTreeOf(shippable.task),
  };
}

function actionOf({ method, session, shownTree }: Choice): [prefix: string, ...details: string[]] {
  return ["ship", method.name, sessionIdOf(session.key), shownTree];
}

/** What the approver must answer first, if anything. A `message` that was typed is kept for the form. */
async function questionFor({ bot }: Context, choice: Choice, message?: string): Promise<Reply | undefined> {
  const { project, session, task, method, shownTree, consent } = choice;
  // The worker refuses an old card, whatever the answer.
  if (!needsConsent(task, consent) || shownTree !== shownTreeOf(task)) return undefined;
  requirePassed(project, task);
  if (message !== undefined) await bot.sessions.workerOf(session, TASKS).keepMessage({ key: session.key, message });
  return warningQuestion(task, method.label, actionOf(choice));
}

/** What an approver typed stays as it is. Any other words close only the issues that the asker named. */
function offeredMessage({ session, task, method }: Choice): string {
  if (method.message !== undefined) return closingOnly(method.message);
  return task.commitMessage ?? withFixes(proposedMessage(session, task), task.issues);
}

async function formFor({ bot }: Context, choice: Choice): Promise<APIModalInteractionResponseCallbackData> {
  const { project, task, method, consent } = choice;
  requirePassed(project, task);
  const value = head(bot.settings.secrets.hide(offeredMessage(choice)), MESSAGE_CHARS);
  return {
    custom_id: customId(...actionOf(choice), ...(consent ? [consent] : [])),
    title: `${method.label} · ${count(task.size.files, "file")}`,
    components: [
      {
        type: ComponentType.Label,
        label: method.messageLabel,
        component: { type: ComponentType.TextInput, custom_id: "message", style: TextInputStyle.Paragraph, value },
      },
    ],
  };
}

async function submit(context: Context, choice: Choice, message: string): Promise<string> {
  const { session, method, shownTree, consent } = choice;
  const { bot, member, place, cause } = context;
  const approver = { id: member.id, name: member.name };
  const request = { key: session.key, how: method.name, shownTree, consent, cause, place, approver, message };
  const { ahead } = await bot.sessions.workerOf(session, TASKS).ship(request);
  const queued = `${method.underWay}${ahead > 0 ? `, behind ${count(ahead, "change")}` : ""}.`;
  const redBase = alreadyFailingOn(choice.task);
  // The audit trail keeps this reply.
  return redBase ? `${queued} Approved anyway: the check is already failing on ${quote(redBase.branch, 60)}.` : queued;
}

export const shipCommand: Action = defineAction({
  name: "ship",
  description: "Merge this task's checked change, or open its pull request",
  does: "task.ship",
  usedIn: "worktree",
  options: {
    how: {
      type: "string",
      description: "Default: the card's first choice",
      choices: SHIP_METHODS.map(({ name }) => name),
    },
    message: { type: "string", description: "The commit message. Without it, a form opens" },
  },
  async run(context, { how, message }) {
    const choice = await choose(context, await sessionHere(context), how);
    const question = await questionFor(context, choice, message);
    if (question) return question;
    return message === undefined ? { modal: await formFor(context, choice) } : submit(context, choice, message);
  },
});

/** A method's button on the card, and the form that it or `/ship` opens. */
export const shipComponent: Component = {
  does: "task.ship",
  opensModal: true,
  async run(context, interaction, [how, id = "", shownTree, consent]) {
    const session = await context.bot.store.sessions.findById(id);
    if (!session || !shownTree) throw new Refusal("This button has lapsed: its session no longer exists.");
    const choice = { ...(await choose(context, session, how)), shownTree, consent };
    if (!interaction.isModalSubmit()) {
      const question = await questionFor(context, choice);
      return question ? { reply: question } : { modal: await formFor(context, choice) };
    }
    const message = interaction.fields.getTextInputValue("message");
    const question = await questionFor(context, choice, message);
    if (question) return { reply: question };
    const reply = await submit(context, choice, message);
    if (!interaction.isFromMessage()) return { reply };
    // With a consent, the form was opened from the question, and not from the card.
    return consent ? { content: reply } : { leavesMessage: true };
  },
};
