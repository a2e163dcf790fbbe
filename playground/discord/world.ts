import { EventEmitter } from "node:events";
import type { APIApplicationCommand, APIUser, GatewayDispatchPayload, TeamMemberRole } from "discord-api-types/v10";
import { refusal } from "./errors.ts";
import type { Channel, DirectChannel, Guild, StoredMessage, Thread } from "./model.ts";

export interface StandInOptions {
  /** 5 message writes per 5 s a channel, 2 renames per 10 minutes, 50 requests a second. Default off. */
  rateLimits?: boolean;
  /** Whether the Message Content intent is switched on in the developer portal. Default true. */
  messageContentIntent?: boolean;
  /** Whether Requires OAuth2 Code Grant is switched on there. */
  requireCodeGrant?: boolean;
  /** A team owns the application, with `owner` as its member. */
  team?: boolean;
  /** Default 3 s. */
  interactionDeadlineMs?: number;
  /** How long `enforce_nonce` remembers. Default 2 minutes. */
  nonceWindowMs?: number;
  /** Active threads in a guild beyond which the bot can open none. Default 1,000. */
  maxActiveThreads?: number;
}

export type DispatchData = { [Payload in GatewayDispatchPayload as Payload["t"]]: Payload["d"] };

export interface Dispatch<Name extends keyof DispatchData = keyof DispatchData> {
  name: Name;
  data: DispatchData[Name];
  /** Sent only to sessions that asked for this intent. */
  intent?: number;
  /** What sessions without the Message Content intent get instead. */
  redacted?: DispatchData[Name];
}

const DISCORD_EPOCH = 1_420_070_400_000;

/** Everything that Discord knows. */
export class World {
  readonly options: Required<StandInOptions>;
  readonly origin: string;
  readonly bot: APIUser;
  readonly owner: APIUser;
  readonly token: string;

  readonly users = new Map<string, APIUser>();
  /** The roles in the application's team, by user, of its members besides `owner`. */
  readonly teamRoles = new Map<string, TeamMemberRole>();
  readonly guilds = new Map<string, Guild>();
  readonly channels = new Map<string, Channel>();
  readonly directChannelsByUser = new Map<string, DirectChannel>();
  readonly ephemeralMessages = new Map<string, StoredMessage>();
  readonly downloads = new Map<string, { data: Buffer; contentType: string }>();
  /** Oldest first. */
  readonly nonces = new Map<string, { message: StoredMessage; expiresAt: number }>();
  commands: APIApplicationCommand[] = [];

  /** "change" (channel id, if there is one) and "request" (the log entry). */
  readonly events = new EventEmitter().setMaxListeners(0);
  /** Emits a message's id when it is edited. */
  readonly edits = new EventEmitter().setMaxListeners(0);
  /** Emits a message's id when it is deleted. */
  readonly deletions = new EventEmitter().setMaxListeners(0);
  readonly dispatches = new EventEmitter<{ dispatch: [Dispatch] }>();

  #lastId = 0n;

  constructor(origin: string, options: StandInOptions) {
    this.origin = origin;
    this.options = {
      rateLimits: options.rateLimits ?? false,
      messageContentIntent: options.messageContentIntent ?? true,
      requireCodeGrant: options.requireCodeGrant ?? false,
      team: options.team ?? false,
      interactionDeadlineMs: options.interactionDeadlineMs ?? 3000,
      nonceWindowMs: options.nonceWindowMs ?? 120_000,
      maxActiveThreads: options.maxActiveThreads ?? 1000,
    };
    this.bot = this.addUser("Bobbin", true);
    this.owner = this.addUser("owner");
    this.token = `${Buffer.from(this.bot.id).toString("base64url")}.standin.not-a-real-token`;
  }

  /** A snowflake that carries the current time and is greater than every earlier one. */
  nextId(): string {
    const now = BigInt(Date.now() - DISCORD_EPOCH) << 22n;
    this.#lastId = now > this.#lastId ? now : this.#lastId + 1n;
    return this.#lastId.toString();
  }

  addUser(name: string, bot = false): APIUser {
    const user: APIUser = { id: this.nextId(), username: name, global_name: null, discriminator: "0", avatar: null };
    if (bot) user.bot = true;
    this.users.set(user.id, user);
    return user;
  }

  user(id: string): APIUser {
    const user = this.users.get(id);
    if (!user) throw refusal("unknownUser");
    return user;
  }

  guild(id: string): Guild {
    const guild = this.guilds.get(id);
    if (!guild) throw refusal("unknownGuild");
    return guild;
  }

  channel(id: string): Channel {
    const channel = this.channels.get(id);
    if (!channel) throw refusal("unknownChannel");
    return channel;
  }

  thread(id: string): Thread {
    const channel = this.channel(id);
    if (channel.kind !== "thread") throw refusal("wrongChannelType");
    return channel;
  }

  dispatch<Name extends keyof DispatchData>(dispatch: Dispatch<Name>): void {
    this.dispatches.emit("dispatch", dispatch);
  }

  changed(channel?: Channel): void {
    this.events.emit("change", channel?.data.id);
  }
}

export function timestampOf(id: string): string {
  return new Date(Number(BigInt(id) >> 22n) + DISCORD_EPOCH).toISOString();
}
