import { type InteractionReplyOptions, MessageFlags, RESTJSONErrorCodes, type RepliableInteraction } from "discord.js";
import { codeOf, Refusal, ShuttingDown } from "../../errors.ts";
import { SECOND } from "../../time/clock.ts";
import { within } from "../../time/waiting.ts";
import type { Bot } from "../bot.ts";
import { patiently } from "../failures.ts";
import { splitMessage } from "../markdown/split.ts";
import { storeTroubleText } from "../store-alarm.ts";
import type { Reply } from "./command.ts";

/** Discord wants an acknowledgement within three seconds. A quicker reply needs none, which saves a request. */
export const DEFER_AFTER = SECOND;

export function explain({ log }: Bot, error: unknown): string {
  if (error instanceof Refusal) return error.message;
  if (error instanceof ShuttingDown) return "Bobbin is restarting. Look again in a moment.";
  log.error({ err: error }, "A command or a click failed.");
  return "Bobbin hit a fault of its own; its log has the details. Try again.";
}

/** Replies with what `work` gives, or privately with why it failed. */
export async function respond(
  bot: Bot,
  interaction: RepliableInteraction,
  isPublic: boolean,
  work: Promise<Reply>,
): Promise<void> {
  const outcome = work.then(
    (reply) => ({ reply, isPublic }),
    (error: unknown) => ({ reply: explain(bot, error), isPublic: false }),
  );
  if (!(await within(bot.clock, DEFER_AFTER, outcome))) {
    await interaction.deferReply({ flags: isPublic ? undefined : MessageFlags.Ephemeral });
    if (bot.health.trouble)
      await interaction.editReply(bot.settings.secrets.hide(storeTroubleText(bot.health.trouble)));
  }
  const result = await outcome;
  const [first, ...rest] = messagesOf(bot, result.reply, result.isPublic);
  if (!interaction.deferred) await replyOnce(bot, interaction, first);
  else if (result.isPublic === isPublic) {
    await patiently(bot, () => interaction.editReply({ ...first, flags: MessageFlags.SuppressEmbeds }));
  } else {
    // The deferral fixed who sees the reply, so a refusal has to take its place.
    await interaction.deleteReply();
    await interaction.followUp(first);
  }
  for (const message of rest) await interaction.followUp(message);
}

/** Discord takes one reply, so it is safe to send again: the command has acted, and its asker should hear so. */
async function replyOnce(bot: Bot, interaction: RepliableInteraction, reply: InteractionReplyOptions): Promise<void> {
  try {
    await patiently(bot, () => interaction.reply(reply));
  } catch (error) {
    if (codeOf(error) !== RESTJSONErrorCodes.InteractionHasAlreadyBeenAcknowledged) throw error;
    interaction.replied = true;
  }
}

export function messagesOf(
  { settings }: Bot,
  reply: Reply,
  isPublic: boolean,
): [InteractionReplyOptions, ...InteractionReplyOptions[]] {
  const { text, files = [] } = typeof reply === "string" ? { text: reply } : reply;
  const [first = "Done.", ...rest] = splitMessage(settings.secrets.hide(text));
  const flags = MessageFlags.SuppressEmbeds | (isPublic ? 0 : MessageFlags.Ephemeral);
  const attachments = files.map(({ name, data }) => ({ name, attachment: data }));
  return [{ content: first, flags, files: attachments }, ...rest.map((content) => ({ content, flags }))];
}
