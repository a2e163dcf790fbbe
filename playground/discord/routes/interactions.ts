import {
  type APIMessage,
  InteractionResponseType as Callback,
  InteractionType,
  MessageFlags,
  MessageType,
  type RESTPostAPIInteractionCallbackWithResponseResult,
} from "discord-api-types/v10";
import { z } from "zod";
import { draftMessage, editMessage, type Submission } from "../bot-messages.ts";
import { invalidField, parseForm, refusal } from "../errors.ts";
import { findMessage } from "../history.ts";
import { type Interaction, type Interactions, integrationOwners } from "../interactions.ts";
import { INTERACTION_MENTIONS } from "../mentions.ts";
import { messagePayload } from "../message-payload.ts";
import { deleteMessage, hasFlag, postMessage } from "../messages.ts";
import { NO_FLAGS, type StoredFile, type StoredMessage } from "../model.ts";
import { requireUnarchived } from "../permissions.ts";
import type { Routes } from "../router.ts";
import { choices } from "../schemas/commands.ts";
import { type MessageBody, messageBody } from "../schemas/message.ts";
import { modal } from "../schemas/modal.ts";
import type { World } from "../world.ts";

const FOLLOW_UP_WITHIN_MS = 3000;

// https://discord.com/developers/docs/interactions/receiving-and-responding
const callbackBody = z.discriminatedUnion("type", [
  z.object({ type: z.literal([Callback.ChannelMessageWithSource, Callback.UpdateMessage]), data: messageBody }),
  z.object({ type: z.literal(Callback.DeferredChannelMessageWithSource), data: messageBody.nullish() }),
  z.object({ type: z.literal(Callback.DeferredMessageUpdate) }),
  z.object({ type: z.literal(Callback.ApplicationCommandAutocompleteResult), data: z.object({ choices }) }),
  z.object({ type: z.literal(Callback.Modal), data: modal }),
]);

export function interactionRoutes(world: World, interactions: Interactions): Routes {
  function acknowledged(applicationId: string, token: string): Interaction {
    const interaction = interactions.find(token);
    if (!interaction) throw refusal("invalidWebhookToken");
    if (applicationId !== world.bot.id || !interaction.response) throw refusal("unknownWebhook");
    if (!world.channels.has(interaction.channel.data.id)) throw refusal("unknownChannel");
    return interaction;
  }

  function ownMessage(interaction: Interaction, id: string): StoredMessage {
    const { original, followUps } = interaction;
    const message = id === "@original" ? original : [original, ...followUps].find((sent) => sent?.id === id);
    if (!message || !exists(world, interaction, message)) throw refusal("unknownMessage");
    return message;
  }

  return {
    "POST /interactions/:id/:token/callback": ({ body, files, query }, id, token) => {
      const interaction = interactions.find(token);
      if (interaction?.id !== id) throw refusal("unknownInteraction");
      if (interaction.response) throw refusal("alreadyAcknowledged");
      const callback = parseForm(callbackBody, body);
      if (!fits(interaction, callback.type)) throw invalidField("type", "Not a response to this kind of interaction");
      respond(world, interaction, callback, files);
      interaction.response = callback.type;
      clearTimeout(interaction.deadline);
      return query.with_response === "true" ? callbackResult(world, interaction, callback.type) : undefined;
    },
    "POST /webhooks/:application/:token": ({ body, files }, applicationId, token) => {
      const interaction = acknowledged(applicationId, token);
      const message = followUp(world, interaction, submission(parseForm(messageBody, body), files));
      return messagePayload(world, interaction.channel, message);
    },
    "GET /webhooks/:application/:token/messages/:id": (_, applicationId, token, id) => {
      const interaction = acknowledged(applicationId, token);
      return messagePayload(world, interaction.channel, ownMessage(interaction, id));
    },
    "PATCH /webhooks/:application/:token/messages/:id": ({ body, files }, applicationId, token, id) => {
      const interaction = acknowledged(applicationId, token);
      const message = ownMessage(interaction, id);
      if (!hasFlag(message, MessageFlags.Ephemeral)) requireUnarchived(interaction.channel);
      editMessage(world, interaction.channel, message, submission(parseForm(messageBody, body), files));
      show(interaction, message);
      return messagePayload(world, interaction.channel, message);
    },
    "DELETE /webhooks/:application/:token/messages/:id": (_, applicationId, token, id) => {
      const interaction = acknowledged(applicationId, token);
      deleteMessage(world, interaction.channel, ownMessage(interaction, id));
    },
  };
}

function submission(body: MessageBody, files: StoredFile[]): Submission {
  return { body, files, defaultMentions: INTERACTION_MENTIONS };
}

function exists(world: World, { channel }: Interaction, { id }: StoredMessage): boolean {
  return world.ephemeralMessages.has(id) || findMessage(channel, id) !== undefined;
}

function fits({ type, source }: Interaction, callback: Callback): boolean {
  const suggests = callback === Callback.ApplicationCommandAutocompleteResult;
  if (suggests !== (type === InteractionType.ApplicationCommandAutocomplete)) return false;
  if (callback === Callback.UpdateMessage || callback === Callback.DeferredMessageUpdate) return source !== undefined;
  return callback !== Callback.Modal || type !== InteractionType.ModalSubmit;
}

function respond(
  world: World,
  interaction: Interaction,
  callback: z.infer<typeof callbackBody>,
  files: StoredFile[],
): void {
  const { channel, source } = interaction;
  switch (callback.type) {
    case Callback.ChannelMessageWithSource:
      interaction.original = post(world, interaction, submission(callback.data, files));
      break;
    case Callback.DeferredChannelMessageWithSource: {
      const fields = responseFields(world, interaction, callback.data ?? {}, MessageFlags.Loading);
      interaction.original = postMessage(world, channel, { author: world.bot, content: "", fields });
      showOnceEdited(world, interaction, interaction.original);
      break;
    }
    case Callback.UpdateMessage:
    case Callback.DeferredMessageUpdate:
      if (!source || !exists(world, interaction, source)) throw refusal("unknownMessage");
      interaction.original = source;
      if (callback.type === Callback.UpdateMessage) {
        editMessage(world, channel, source, submission(callback.data, files));
        show(interaction, source);
      } else if (!interaction.awaitsReply) {
        showOnceEdited(world, interaction, source);
        showIfNothingFollows(world, interaction, source);
      }
      break;
    case Callback.ApplicationCommandAutocompleteResult:
      interaction.show({ choices: callback.data.choices });
      break;
    case Callback.Modal:
      interaction.show({ modal: callback.data });
  }
}

function followUp(world: World, interaction: Interaction, sent: Submission): StoredMessage {
  const { original } = interaction;
  // The first follow-up fills a deferred reply, and so cannot change whether it is ephemeral.
  if (original && hasFlag(original, MessageFlags.Loading) && exists(world, interaction, original)) {
    editMessage(world, interaction.channel, original, sent);
    return original;
  }
  const message = post(world, interaction, sent);
  interaction.followUps.push(message);
  return message;
}

function post(world: World, interaction: Interaction, sent: Submission): StoredMessage {
  const draft = draftMessage(world, sent, responseFields(world, interaction, sent.body, NO_FLAGS));
  const message = postMessage(world, interaction.channel, draft);
  show(interaction, message);
  return message;
}

function responseFields(world: World, interaction: Interaction, body: MessageBody, flags: number): Partial<APIMessage> {
  const { id, type, user, channel, source } = interaction;
  const metadata = { id, user, authorizing_integration_owners: integrationOwners(channel) };
  return {
    type: type === InteractionType.ApplicationCommand ? MessageType.ChatInputCommand : MessageType.Default,
    flags: flags | ((body.flags ?? 0) & MessageFlags.Ephemeral),
    webhook_id: world.bot.id,
    application_id: world.bot.id,
    interaction_metadata: source
      ? { ...metadata, type: InteractionType.MessageComponent, interacted_message_id: source.id }
      : { ...metadata, type: InteractionType.ApplicationCommand },
  };
}

function show(interaction: Interaction, message: StoredMessage): void {
  const { content, files } = message;
  interaction.show({ content, files, message, ephemeral: hasFlag(message, MessageFlags.Ephemeral) });
}

/** The edit may come through the interaction's token or through the channel. */
function showOnceEdited(world: World, interaction: Interaction, message: StoredMessage): void {
  world.edits.once(message.id, () => show(interaction, message));
}

/** An edit that overtook the deferral, or a deletion, may be the whole answer, and then nothing else would end the wait. */
function showIfNothingFollows(world: World, interaction: Interaction, source: StoredMessage): void {
  const showLater = (): void => void setTimeout(() => show(interaction, source), FOLLOW_UP_WITHIN_MS).unref();
  if (source.edited_timestamp !== interaction.sourceEditedAt) showLater();
  else world.deletions.once(source.id, showLater);
}

function callbackResult(
  world: World,
  { id, type, channel, original }: Interaction,
  callback: Callback,
): RESTPostAPIInteractionCallbackWithResponseResult {
  const message = callback === Callback.DeferredMessageUpdate ? undefined : original;
  return {
    interaction: {
      id,
      type,
      response_message_id: original?.id,
      response_message_loading: original && hasFlag(original, MessageFlags.Loading),
      response_message_ephemeral: original && hasFlag(original, MessageFlags.Ephemeral),
    },
    resource: { type: callback, message: message && messagePayload(world, channel, message) },
  };
}
