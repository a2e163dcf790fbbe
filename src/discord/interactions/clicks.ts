import { MessageFlags } from "discord.js";
import { within } from "../../base/waiting.ts";
import type { Bot } from "../bot.ts";
import type { Reply } from "./command.ts";
import type { ClickResult, Component, ComponentInteraction } from "./component.ts";
import { acknowledge, DEFER_AFTER, explain, fillIn, hasFiles, messagesOf, retryResponse } from "./responder.ts";

/** Shows what comes of `run`: its result or its refusal. */
export async function handleComponent(
  bot: Bot,
  component: Component | undefined,
  interaction: ComponentInteraction,
  run: () => Promise<ClickResult>,
): Promise<void> {
  // A form that a command opened has no message to update, so Discord takes only a deferred reply for it.
  const hasMessage = interaction.isMessageComponent() || interaction.isFromMessage();
  const deferral = (): Promise<unknown> =>
    hasMessage ? interaction.deferUpdate() : interaction.deferReply({ flags: MessageFlags.Ephemeral });
  const defer = async (): Promise<void> => {
    if (!interaction.deferred) await acknowledge(bot, interaction, "deferred", deferral);
  };
  if (component?.movesMessage) await defer();
  const outcome = run().catch((error: unknown) => explain(bot, error));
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
