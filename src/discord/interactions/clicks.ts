import { MessageFlags } from "discord.js";
import { Refusal } from "../../base/errors.ts";
import { within } from "../../base/waiting.ts";
import type { Bot } from "../bot.ts";
import type { Context, Reply } from "./command.ts";
import type { ClickResult, ComponentInteraction, Components } from "./component.ts";
import { acknowledge, DEFER_AFTER, explain, fillIn, hasFiles, messagesOf, retryResponse } from "./responder.ts";

/** Runs the component that the custom id names, and shows its result or its refusal. */
export async function handleComponent(
  bot: Bot,
  components: Components,
  interaction: ComponentInteraction,
  admit: () => Promise<Context>,
): Promise<void> {
  const [prefix = "", ...details] = interaction.customId.split(":");
  const component = Object.hasOwn(components, prefix) ? components[prefix] : undefined;
  const run = (context: Context): Promise<ClickResult> => {
    if (!component) throw new Refusal("This button has lapsed: Bobbin no longer has what it belongs to.");
    if (!component.checksAccess) bot.access.requirePrompt(context.member, context.place);
    return component.run(context, interaction, details);
  };
  // A form that a command opened has no message to update, so Discord takes only a deferred reply for it.
  const hasMessage = interaction.isMessageComponent() || interaction.isFromMessage();
  const deferral = (): Promise<unknown> =>
    hasMessage ? interaction.deferUpdate() : interaction.deferReply({ flags: MessageFlags.Ephemeral });
  const defer = async (): Promise<void> => {
    if (!interaction.deferred) await acknowledge(bot, interaction, "deferred", deferral);
  };
  if (component?.movesMessage) await defer();
  const outcome = admit()
    .then(run)
    .catch((error: unknown) => explain(bot, error));
  // Discord opens a modal only as a click's first response.
  const opensModal = interaction.isButton() && component?.opensModal;
  if (!opensModal && (await within(bot.clock, DEFER_AFTER, outcome)) === undefined) await defer();
  const reply = (request: () => Promise<unknown>): Promise<void> => acknowledge(bot, interaction, "replied", request);
  const result = await outcome;
  const tell = async (answer: Reply): Promise<void> => {
    const [message] = messagesOf(bot, answer, false);
    // An upload may take longer than Discord waits.
    if (hasFiles(answer)) await defer();
    if (!interaction.deferred) await reply(() => interaction.reply(message));
    else if (hasMessage) await retryResponse(bot, () => interaction.followUp(message));
    else await fillIn(bot, interaction, message);
  };
  if (typeof result === "string") return tell(result);
  if (result.reply) return tell(result.reply);
  if (result.leavesMessage) return defer();
  const { modal } = result;
  if (modal && interaction.isButton()) return reply(() => interaction.showModal(modal));
  const content = result.content ?? (result.note && `${interaction.message?.content}\n-# ${result.note}`);
  const change = { content, components: result.components ?? [] };
  if (interaction.deferred) await retryResponse(bot, () => interaction.editReply(change));
  else if (interaction.isMessageComponent() || interaction.isFromMessage())
    await reply(() => interaction.update(change));
}
