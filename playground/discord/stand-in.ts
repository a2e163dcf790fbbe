import { type EventEmitter, once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import {
  type APIApplicationCommand,
  type APIChannel,
  type APIThreadChannel,
  type APIUser,
  ApplicationCommandType,
  ChannelType,
  type TeamMemberRole,
} from "discord-api-types/v10";
import { type ChannelOptions, createChannel, deleteChannel, overwriteBot } from "./channels.ts";
import { Gateway } from "./gateway.ts";
import { createGuild, createRole, joinGuild } from "./guilds.ts";
import { requireMessage } from "./history.ts";
import { Interactions } from "./interactions.ts";
import { deleteMessage, pinMessage, postMessage } from "./messages.ts";
import type { Channel, GuildChannel, StoredMessage } from "./model.ts";
import { Person } from "./person.ts";
import { type Interceptor, type LoggedRequest, RestApi } from "./rest.ts";
import { applicationRoutes } from "./routes/application.ts";
import { channelRoutes } from "./routes/channels.ts";
import { guildRoutes } from "./routes/guilds.ts";
import { interactionRoutes } from "./routes/interactions.ts";
import { messageRoutes } from "./routes/messages.ts";
import { publicThreadType, threadRoutes } from "./routes/threads.ts";
import { postThreadCreated, postThreadRenamed } from "./thread-notices.ts";
import { createThread, joinThread, updateThread } from "./threads.ts";
import { type Condition, waitFor } from "./wait-for.ts";
import { type StandInOptions, World } from "./world.ts";

export type { Reply } from "./interactions.ts";
export type { FileInput, StoredFile, StoredMessage } from "./model.ts";
export type { Fault, Interceptor, LoggedRequest } from "./rest.ts";
export type { Person, StandInOptions };

export interface ThreadOptions {
  parentId: string;
  name: string;
  private?: boolean;
  archived?: boolean;
  /** Whether the bot is a member. By default it is invited to a private thread and has not joined a public one. */
  withBot?: boolean;
  /** The id of whoever opens it. By default that is the guild's owner. */
  by?: string;
}

export interface RoleOptions {
  guildId?: string;
  permissions?: bigint;
  /** A new role is not. */
  mentionable?: boolean;
}

export interface PersonOptions {
  roles?: string[];
  /** Given through a role of their own. */
  permissions?: bigint;
  bot?: boolean;
  guildId?: string;
}

interface Options extends StandInOptions {
  /** The address that it gives as its own, where it is reached under another name. */
  origin?(port: number): string;
}

/** Discord on loopback: the REST API and the gateway for a bot, and this class for whoever plays the people. */
export class DiscordStandIn {
  readonly apiUrl: string;
  readonly token: string;
  readonly botId: string;
  /** The application's owner, a plain member of every guild. */
  readonly owner: Person;
  readonly guildId: string;
  readonly general: string;
  /** "change" (the channel's id, if the change has one) and "request" (its log entry). */
  readonly events: EventEmitter;
  /** In the order they were answered. A long run may empty it. */
  readonly requests: LoggedRequest[];

  readonly #server: Server;
  readonly #world: World;
  readonly #gateway: Gateway;
  readonly #interactions: Interactions;
  readonly #rest: RestApi;

  static async start(options: Options = {}): Promise<DiscordStandIn> {
    // Node's 5 s would now and then close a connection just as the client reuses it.
    const server = createServer({ keepAliveTimeout: 600_000 }).listen(0, "127.0.0.1");
    await once(server, "listening");
    return new DiscordStandIn(server, options);
  }

  private constructor(server: Server, { origin = (port) => `http://127.0.0.1:${port}`, ...options }: Options) {
    const world = new World(origin((server.address() as AddressInfo).port), options);
    this.#server = server;
    this.#world = world;
    this.#gateway = new Gateway(world);
    this.#interactions = new Interactions(world);
    this.#rest = new RestApi(world, {
      ...applicationRoutes(world, this.#gateway.url),
      ...guildRoutes(world),
      ...channelRoutes(world),
      ...threadRoutes(world),
      ...messageRoutes(world),
      ...interactionRoutes(world, this.#interactions),
    });
    server.on("request", (incoming, outgoing) => this.#rest.serve(incoming, outgoing));
    server.on("upgrade", (request, stream, head) => this.#gateway.upgrade(request, stream, head));

    this.apiUrl = `${world.origin}/api`;
    this.token = world.token;
    this.botId = world.bot.id;
    this.events = world.events;
    this.requests = this.#rest.log;
    this.owner = new Person(world, this.#interactions, world.owner);
    this.guildId = this.addGuild("Workshop");
    this.general = this.addChannel({ name: "general" });
  }

  async close(): Promise<void> {
    if (!this.#server.listening) return;
    this.#interactions.close();
    this.#gateway.close();
    this.#server.close();
    this.#server.closeAllConnections();
    await once(this.#server, "close");
  }

  addGuild(name: string): string {
    return createGuild(this.#world, name).id;
  }

  addRole({ guildId = this.guildId, permissions = 0n, mentionable }: RoleOptions = {}): string {
    return createRole(this.#world, this.#world.guild(guildId), permissions, mentionable).id;
  }

  addChannel({ guildId = this.guildId, ...options }: ChannelOptions & { guildId?: string }): string {
    return createChannel(this.#world, this.#world.guild(guildId), options).data.id;
  }

  addThread({ parentId, name, private: isPrivate, archived, withBot = isPrivate, by }: ThreadOptions): string {
    const world = this.#world;
    const parent = this.#parent(parentId);
    const author = by ? world.user(by) : this.#moderator(parent);
    const type = isPrivate ? ChannelType.PrivateThread : publicThreadType(parent);
    const thread = createThread(world, parent, { name, type, ownerId: author.id });
    const { id } = thread.data;
    if (parent.data.type === ChannelType.GuildForum)
      postMessage(world, thread, { author, content: name, fields: { id } });
    postThreadCreated(world, thread);
    if (withBot) joinThread(world, thread, this.botId);
    if (archived) this.archiveThread(id);
    return id;
  }

  addPerson(name: string, { roles = [], permissions, bot, guildId = this.guildId }: PersonOptions = {}): Person {
    const user = this.#world.addUser(name, bot);
    const ownRole = permissions ? [this.addRole({ guildId, permissions })] : [];
    this.setRoles(user.id, [...roles, ...ownRole], guildId);
    return new Person(this.#world, this.#interactions, user);
  }

  /** The gateway says nothing of it, as for any bot without the members intent. */
  setRoles(userId: string, roles: string[], guildId: string = this.guildId): void {
    joinGuild(this.#world.guild(guildId), this.#world.user(userId)).roles = roles;
    this.#world.changed();
  }

  /** Shows only with the option `team`. */
  addToTeam(userId: string, role: TeamMemberRole): void {
    this.#world.teamRoles.set(userId, role);
  }

  denyBot(channelId: string, permissions: bigint): void {
    overwriteBot(this.#world, this.#parent(channelId), "deny", permissions);
  }

  allowBot(channelId: string, permissions: bigint): void {
    overwriteBot(this.#world, this.#parent(channelId), "allow", permissions);
  }

  archiveThread(id: string, archived = true): void {
    updateThread(this.#world, this.#world.thread(id), { archived });
  }

  lockThread(id: string, locked = true): void {
    updateThread(this.#world, this.#world.thread(id), { locked });
  }

  renameThread(id: string, name: string): void {
    const thread = this.#world.thread(id);
    updateThread(this.#world, thread, { name });
    postThreadRenamed(this.#world, thread, this.#moderator(thread));
  }

  deleteChannel(id: string): void {
    deleteChannel(this.#world, this.#world.channel(id));
  }

  pin(channelId: string, messageId: string): void {
    const channel = this.#world.channel(channelId);
    pinMessage(this.#world, channel, requireMessage(channel, messageId), this.#moderator(channel));
  }

  deleteMessage(channelId: string, messageId: string): void {
    const channel = this.#world.channel(channelId);
    deleteMessage(this.#world, channel, requireMessage(channel, messageId));
  }

  /** Oldest first, archived ones included. */
  threads(parentId?: string): APIThreadChannel[] {
    const channels = parentId ? this.#parent(parentId).threads : this.#world.channels.values();
    return [...channels].flatMap((channel) => (channel.kind === "thread" ? channel.data : []));
  }

  /** Undefined once it is deleted. */
  channel(id: string): APIChannel | undefined {
    return this.#world.channels.get(id)?.data;
  }

  threadMembers(id: string): string[] {
    return [...this.#world.thread(id).members];
  }

  /** Oldest first, with system messages and without ephemeral replies. A deleted channel has none. */
  messages(channelId: string): StoredMessage[] {
    return [...(this.#world.channels.get(channelId)?.messages ?? [])];
  }

  typingCount(channelId: string): number {
    return this.#world.channels.get(channelId)?.typingCount ?? 0;
  }

  /** The slash commands. */
  get commands(): APIApplicationCommand[] {
    return this.#world.commands.filter(({ type }) => type === ApplicationCommandType.ChatInput);
  }

  get messageCommands(): APIApplicationCommand[] {
    return this.#world.commands.filter(({ type }) => type === ApplicationCommandType.Message);
  }

  get gateway(): Readonly<Pick<Gateway, "connected" | "identifyCount" | "resumeCount">> {
    return this.#gateway;
  }

  waitFor<T>(condition: Condition<T>, timeoutMs = 30_000): Promise<T> {
    return waitFor(this.events, condition, timeoutMs);
  }

  /** Commands stay registered when the bot restarts, so then this waits only for its gateway session. */
  async online(timeoutMs?: number): Promise<void> {
    await this.waitFor(() => this.#gateway.connected && this.commands.length > 0, timeoutMs);
  }

  /** Sees every request, downloads included, before it is applied. Returns its remover. */
  intercept(interceptor: Interceptor): () => void {
    this.#rest.interceptors.add(interceptor);
    return () => void this.#rest.interceptors.delete(interceptor);
  }

  disconnect({ resumable }: { resumable: boolean }): void {
    this.#gateway.disconnect(resumable);
  }

  /** Refuses new connections. An open one stays until `disconnect`. */
  pauseGateway(): void {
    this.#gateway.paused = true;
  }

  resumeGateway(): void {
    this.#gateway.paused = false;
  }

  repeatEvents(on: boolean): void {
    this.#gateway.repeatEvents = on;
  }

  forgetNonces(): void {
    this.#world.nonces.clear();
  }

  /** As if 15 minutes had passed since every interaction so far. */
  expireInteractionTokens(): void {
    this.#interactions.expireTokens();
  }

  #parent(id: string): GuildChannel {
    const channel = this.#world.channel(id);
    if (channel.kind !== "guild") throw new Error(`${id} is a ${channel.kind}: it has no threads or overwrites`);
    return channel;
  }

  #moderator({ guild }: Channel): APIUser {
    return guild ? this.#world.user(guild.ownerId) : this.#world.owner;
  }
}
