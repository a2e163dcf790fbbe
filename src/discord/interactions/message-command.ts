import {
  type APIModalInteractionResponseCallbackData,
  ApplicationCommandType,
  ApplicationIntegrationType,
  InteractionContextType,
  type MessageContextMenuCommandInteraction,
  type RESTPostAPIContextMenuApplicationCommandsJSONBody,
} from "discord.js";
import type { ActionName } from "../../domain/actions.ts";
import type { Bot } from "../bot.ts";
import type { Context } from "./command.ts";
import { acknowledge, respond } from "./responder.ts";

/** An entry in the Apps menu of a message. It opens a form, which a component answers. */
export interface MessageCommand {
  /** Up to 32 characters. */
  name: string;
  does: ActionName;
  form(context: Context, messageId: string): APIModalInteractionResponseCallbackData;
}

export function messageRegistrationOf({ name }: MessageCommand): RESTPostAPIContextMenuApplicationCommandsJSONBody {
  return {
    type: ApplicationCommandType.Message,
    name,
    integration_types: [ApplicationIntegrationType.GuildInstall],
    contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
  };
}

/** Discord opens a form only as the first response, so this is never deferred. */
export async function handleMessageCommand(
  bot: Bot,
  interaction: MessageContextMenuCommandInteraction,
  opening: Promise<APIModalInteractionResponseCallbackData>,
): Promise<void> {
  await opening.then(
    (form) => acknowledge(bot, interaction, "replied", () => interaction.showModal(form)),
    (error: unknown) => respond(bot, interaction, false, Promise.reject(error)),
  );
}
