import {
  type CommandInteraction,
  type InteractionReplyOptions,
  MessageFlags,
  RESTJSONErrorCodes,
  type RepliableInteraction,
} from "discord.js";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { codeOf, Refusal, ShuttingDown } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { within } from "../../base/waiting.ts";
import type { Bot } from "../bot.ts";
import { causeOf, kindOf, mayPass } from "../failure-kinds.ts";
import { forAtMost, retryUntilReachable, unlessRefused } from "../failures.ts";
import { splitMessage } from "../markdown/split.ts";
import { storeTroubleText } from "../store-alarm.ts";
import { type Form, isForm, type Reply } from "./command.ts";

/** Discord wants an acknowledgement within three seconds. A quicker reply needs none, which saves a request. */
export const DEFER_AFTER = SECOND;
const TOKEN_LIFETIME = 15 * MINUTE;
const FORM_TOO_LATE = "Bobbin was too busy to open the form in time. Run the command again.";

interface Outcome extends Partial<Form> {
  reply: Reply;
  isPublic: boolean;
}

export function explain({ log }: Bot, error: unknown): string {
  if (error instanceof Refusal) return error.message;
  if (error instanceof ShuttingDown) return "Bobbin is restarting. Look again in a moment.";
  log.error({ err: error }, "A command or a click failed.");
  return "Bobbin hit a fault of its own; its log has the details. Try again.";
}

/** Replies with what `work` gives, or privately with why it failed. */
export async function respond(
  bot: Bot,
  interaction: CommandInteraction,
  isPublic: boolean,
  work: Promise<Reply | Form>,
): Promise<void> {
  const outcome = work.then(
    (reply): Outcome => (isForm(reply) ? { ...reply, reply: FORM_TOO_LATE, isPublic: false } : { reply, isPublic }),
    (error: unknown): Outcome => ({ reply: explain(bot, error), isPublic: false }),
  );
  const early = await within(bot.clock, DEFER_AFTER, outcome);
  const modal = early?.modal;
  if (modal) return acknowledge(bot, interaction, "replied", () => interaction.showModal(modal));
  // An upload may take longer than Discord waits.
  if (!early || hasFiles(early.reply)) {
    const flags = isPublic ? undefined : MessageFlags.Ephemeral;
    await acknowledge(bot, interaction, "deferred", () => interaction.deferReply({ flags }));
    const { trouble } = bot.health;
    if (trouble)
      await retryResponse(bot, () => interaction.editReply(bot.settings.secrets.hide(storeTroubleText(trouble))));
  }
  const result = await outcome;
  const [first, ...rest] = messagesOf(bot, result.reply, result.isPublic);
  if (!interaction.deferred) await acknowledge(bot, interaction, "replied", () => interaction.reply(first));
  else if (result.isPublic === isPublic) await fillIn(bot, interaction, first);
  else {
    // The deferral fixed who sees the reply, so a refusal has to take its place.
    await unlessRefused(bot, () => interaction.deleteReply(), forAtMost(TOKEN_LIFETIME));
    rest.unshift(first);
  }
  for (const message of rest) await retryResponse(bot, () => interaction.followUp(message));
}

/** A deferred reply that Discord refuses, as for the size of its file, would show "thinking" for good. */
export async function fillIn(
  bot: Bot,
  interaction: Pick<RepliableInteraction, "editReply">,
  reply: InteractionReplyOptions,
): Promise<void> {
  try {
    await retryResponse(bot, () => interaction.editReply({ ...reply, flags: MessageFlags.SuppressEmbeds }));
  } catch (error) {
    if (mayPass(kindOf(error))) throw error;
    bot.log.warn({ err: error }, "Discord refused a command's reply.");
    await retryResponse(bot, () => interaction.editReply(`Discord refused the reply (${quote(causeOf(error), 150)}).`));
  }
}

export const hasFiles = (reply: Reply): boolean => typeof reply !== "string" && Boolean(reply.files?.length);

/** The command or the click has acted, so its asker should hear of it, for as long as Discord lets Bobbin answer. */
export function retryResponse(bot: Bot, request: () => Promise<unknown>): Promise<unknown> {
  return retryUntilReachable(bot, request, forAtMost(TOKEN_LIFETIME));
}

/** Discord takes one first response, so it is safe to send again. `state` is what discord.js notes when it arrives. */
export async function acknowledge(
  bot: Bot,
  interaction: { deferred: boolean; replied: boolean },
  state: "deferred" | "replied",
  request: () => Promise<unknown>,
): Promise<void> {
  try {
    await retryResponse(bot, request);
  } catch (error) {
    if (codeOf(error) !== RESTJSONErrorCodes.InteractionHasAlreadyBeenAcknowledged) throw error;
    interaction[state] = true;
  }
}

export function messagesOf(
  { settings }: Bot,
  reply: Reply,
  isPublic: boolean,
): [InteractionReplyOptions, ...InteractionReplyOptions[]] {
  const { text, files = [], components, ping } = typeof reply === "string" ? { text: reply } : reply;
  const [first = "Done.", ...rest] = splitMessage(settings.secrets.hide(text));
  const flags = MessageFlags.SuppressEmbeds | (isPublic ? 0 : MessageFlags.Ephemeral);
  const attachments = files.map(({ name, data }) => ({ name, attachment: settings.secrets.hideInBytes(data) }));
  const allowedMentions = { users: ping ? [ping] : [] };
  return [
    { content: first, flags, files: attachments, components, allowedMentions },
    ...rest.map((content) => ({ content, flags })),
  ];
}
