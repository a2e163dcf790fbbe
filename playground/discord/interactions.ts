import { randomUUID } from "node:crypto";
import {
  type APIApplicationCommandOptionChoice,
  type APIBaseInteraction,
  type APIChatInputApplicationCommandInteractionData,
  type APIInteraction,
  type APIMessageApplicationCommandInteractionData,
  type APIMessageComponentInteractionData,
  type APIModalSubmission,
  type APIUser,
  ApplicationIntegrationType,
  GatewayDispatchEvents as Event,
  InteractionContextType,
  type InteractionResponseType,
  type InteractionType,
  Locale,
} from "discord-api-types/v10";
import { MAX_FILE_BYTES } from "./attachments.ts";
import { channelPayload } from "./channels.ts";
import { joinGuild } from "./guilds.ts";
import { messagePayload } from "./message-payload.ts";
import type { Channel, StoredFile, StoredMessage } from "./model.ts";
import { channelPermissions } from "./permissions.ts";
import type { Modal } from "./schemas/modal.ts";
import type { World } from "./world.ts";

/** What a person first sees of the bot's answer. */
export interface Reply {
  content: string;
  ephemeral: boolean;
  files: StoredFile[];
  /** Live, so it shows later edits too. */
  message?: StoredMessage;
  modal?: Modal;
  choices?: APIApplicationCommandOptionChoice[];
  /** Live: the follow-ups, ephemeral ones included. */
  followUps: StoredMessage[];
  channelId: string;
  /** The message whose component was used. */
  source?: StoredMessage;
}

export type Action =
  | {
      type: InteractionType.ApplicationCommand | InteractionType.ApplicationCommandAutocomplete;
      data: APIChatInputApplicationCommandInteractionData;
    }
  | { type: InteractionType.ApplicationCommand; data: APIMessageApplicationCommandInteractionData }
  | { type: InteractionType.MessageComponent; data: APIMessageComponentInteractionData }
  | { type: InteractionType.ModalSubmit; data: APIModalSubmission };

export interface Interaction {
  id: string;
  type: Action["type"];
  user: APIUser;
  channel: Channel;
  source: StoredMessage | undefined;
  /** The source's `edited_timestamp` when the person acted. */
  sourceEditedAt: string | null | undefined;
  /** Only what comes through its token is shown, so an edit of the source through the channel is no answer. */
  awaitsReply: boolean;
  createdAt: number;
  /** Runs until the bot acknowledges. */
  deadline: NodeJS.Timeout;
  response?: InteractionResponseType;
  /** What `@original` stands for. */
  original?: StoredMessage;
  followUps: StoredMessage[];
  /** Only the first call counts. */
  show(shown: Partial<Reply>): void;
}

const TOKEN_LIFETIME_MS = 15 * 60_000;

/** The interactions whose tokens are valid. */
export class Interactions {
  readonly #world: World;
  /** Oldest first. */
  readonly #byToken = new Map<string, Interaction>();

  constructor(world: World) {
    this.#world = world;
  }

  /** Rejects if the bot does not acknowledge in time. */
  start(user: APIUser, channel: Channel, action: Action, source?: StoredMessage, awaitsReply = false): Promise<Reply> {
    this.#expireOlderThan(TOKEN_LIFETIME_MS);
    return new Promise((resolve, reject) => {
      const token = randomUUID();
      const followUps: StoredMessage[] = [];
      const { interactionDeadlineMs } = this.#world.options;
      const interaction: Interaction = {
        id: this.#world.nextId(),
        type: action.type,
        user,
        channel,
        source,
        sourceEditedAt: source?.edited_timestamp,
        awaitsReply,
        createdAt: Date.now(),
        deadline: setTimeout(() => {
          this.#byToken.delete(token);
          reject(new Error(`The application did not respond within ${interactionDeadlineMs} ms`));
        }, interactionDeadlineMs),
        followUps,
        show: (shown) =>
          resolve({
            content: "",
            ephemeral: false,
            files: [],
            followUps,
            channelId: channel.data.id,
            source,
            ...shown,
          }),
      };
      this.#byToken.set(token, interaction);
      const data = { ...envelope(this.#world, interaction, token), ...action } as APIInteraction;
      this.#world.dispatch({ name: Event.InteractionCreate, data });
    });
  }

  find(token: string): Interaction | undefined {
    this.#expireOlderThan(TOKEN_LIFETIME_MS);
    return this.#byToken.get(token);
  }

  expireTokens(): void {
    this.#expireOlderThan(0);
  }

  close(): void {
    for (const { deadline } of this.#byToken.values()) clearTimeout(deadline);
  }

  #expireOlderThan(ageMs: number): void {
    for (const [token, { createdAt }] of this.#byToken) {
      if (Date.now() - createdAt < ageMs) return;
      this.#byToken.delete(token);
    }
  }
}

export function integrationOwners({ guild }: Channel): APIInteraction["authorizing_integration_owners"] {
  return { [ApplicationIntegrationType.GuildInstall]: guild?.id ?? "0" };
}

function envelope(world: World, interaction: Interaction, token: string): APIBaseInteraction<InteractionType, unknown> {
  const { id, type, user, channel, source } = interaction;
  const { guild } = channel;
  const common = {
    id,
    type,
    token,
    version: 1 as const,
    application_id: world.bot.id,
    channel: channelPayload(world, channel),
    channel_id: channel.data.id,
    message: source && messagePayload(world, channel, source),
    app_permissions: channelPermissions(channel, world.bot.id).toString(),
    locale: Locale.EnglishUS,
    entitlements: [],
    authorizing_integration_owners: integrationOwners(channel),
    attachment_size_limit: MAX_FILE_BYTES,
  };
  if (!guild) return { ...common, context: InteractionContextType.BotDM, user };
  return {
    ...common,
    context: InteractionContextType.Guild,
    guild_id: guild.id,
    guild: { id: guild.id, features: [], locale: Locale.EnglishUS },
    guild_locale: Locale.EnglishUS,
    member: { ...joinGuild(guild, user), permissions: channelPermissions(channel, user.id).toString() },
  };
}
