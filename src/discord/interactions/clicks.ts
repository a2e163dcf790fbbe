import { type InteractionUpdateOptions, MessageFlags, RESTJSONErrorCodes } from "discord.js";
import { codeOf } from "../../base/errors.ts";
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
  const response = new ClickResponse(bot, interaction);
  if (component?.movesMessage) await response.defer();
  const outcome = run().catch((error: unknown) => explain(bot, error));
  // Discord opens a modal only as a click's first response.
  const opensModal = interaction.isButton() && component?.opensModal;
  if (!opensModal && (await within(bot.clock, DEFER_AFTER, outcome)) === undefined) await response.defer();
  const result = await outcome;
  if (typeof result === "string") return response.tell(result);
  const { reply, modal, note, content, components = [] } = result;
  if (reply) return response.tell(reply);
  if (modal && interaction.isButton())
    return acknowledge(bot, interaction, "replied", () => interaction.showModal(modal));
  if (result.leavesMessage) await response.defer();
  else
    await response.update({ content: content ?? (note && `${interaction.message?.content}\n-# ${note}`), components });
  if (!response.hasMessage) await response.tell({ text: content ?? note ?? "Got it.", components });
}

/** Answers through the clicked message while there is one, and otherwise with a private reply. */
class ClickResponse {
  /** A form that a command opened has none, and a card can be replaced between a tap and its answer. */
  hasMessage: boolean;
  readonly #bot: Bot;
  readonly #interaction: ComponentInteraction;
  #isReplyDeferred = false;

  constructor(bot: Bot, interaction: ComponentInteraction) {
    this.#bot = bot;
    this.#interaction = interaction;
    this.hasMessage = interaction.message !== null;
  }

  async defer(): Promise<void> {
    const [bot, interaction] = [this.#bot, this.#interaction];
    if (interaction.deferred) return;
    await this.#throughMessage(() => acknowledge(bot, interaction, "deferred", () => interaction.deferUpdate()));
    if (this.hasMessage) return;
    await acknowledge(bot, interaction, "deferred", () => interaction.deferReply({ flags: MessageFlags.Ephemeral }));
    this.#isReplyDeferred = true;
  }

  async update(change: Pick<InteractionUpdateOptions, "content" | "components">): Promise<void> {
    const [bot, interaction] = [this.#bot, this.#interaction];
    await this.#throughMessage(async () => {
      if (interaction.deferred) await retryResponse(bot, () => interaction.editReply(change));
      else if (interaction.isMessageComponent() || interaction.isFromMessage())
        await acknowledge(bot, interaction, "replied", () => interaction.update(change));
    });
  }

  /** To the person alone. */
  async tell(reply: Reply): Promise<void> {
    const [bot, interaction] = [this.#bot, this.#interaction];
    const [message] = messagesOf(bot, reply, false);
    // An upload may take longer than Discord waits.
    if (hasFiles(reply)) await this.defer();
    if (this.#isReplyDeferred) await fillIn(bot, interaction, message);
    else if (interaction.deferred) await retryResponse(bot, () => interaction.followUp(message));
    else await acknowledge(bot, interaction, "replied", () => interaction.reply(message));
  }

  async #throughMessage(request: () => Promise<void>): Promise<void> {
    try {
      if (this.hasMessage) await request();
    } catch (error) {
      if (codeOf(error) !== RESTJSONErrorCodes.UnknownMessage) throw error;
      this.hasMessage = false;
    }
  }
}
