import {
  type APIDMChannel,
  type APIThreadChannel,
  GatewayDispatchEvents as Dispatch,
  Events,
  type GatewayDispatchPayload,
  type GatewayGuildCreateDispatchData,
  type RESTGetAPIChannelThreadsArchivedPublicResult,
  Routes,
} from "discord.js";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { quote } from "../../base/text.ts";
import { REPLAY_WINDOW } from "../../store/store.ts";
import type { Bot } from "../bot.ts";
import { snowflakeAt, timeOf } from "../connection.ts";
import { causeOf, kindOf } from "../failure-kinds.ts";
import { type OnFailure, unlessRefused } from "../failures.ts";
import { messagesAfter } from "../history.ts";
import { type Incoming, isFromPerson } from "./reading.ts";
import { Router } from "./router.ts";
import { Watermarks } from "./watermarks.ts";

const DMS = "dms";
/** Discord does not deliver the messages of different channels strictly by id. */
const OVERLAP = 10 * SECOND;
const ARCHIVE_PAGES = 10;
const NO_HISTORY =
  "Bobbin was away, and may not read what was written here meanwhile. Give it **Read Message History**, and send any unanswered message again.";

type Where = Pick<Incoming, "channel_id" | "guild_id">;
type Readable = { id: string; last_message_id?: string | null };

/** The earliest mark from which nothing that these channels hold now is read, whatever this machine's clock says. */
function markAfter(channels: Readable[]): number {
  const newest = channels.reduce((time, { id, last_message_id }) => Math.max(time, timeOf(last_message_id ?? id)), 0);
  return newest + OVERLAP + 1;
}

/**
 * Feeds each channel's messages to the router in order: after a new gateway session, first those from history.
 * It listens to raw events, since a server's GUILD_CREATE comes before any of its messages.
 */
export class Inbound {
  readonly #bot: Bot;
  readonly #router: Router;
  readonly #watermarks: Watermarks;
  readonly #startedAt: number;
  /** Finding out which channels to read. A DM waits for it, as DMs come with no list of channels. */
  readonly #discovery = new KeyedMutex();
  /** Bound threads that were archived when the session began, each with the time from which it is still unread. */
  readonly #unread = new Map<string, number>();
  #epoch = 0;
  /** The overlap stops there, as a restored store cannot tell which earlier messages were answered. */
  #restoredAt = 0;

  constructor(bot: Bot, startedAt: number) {
    this.#bot = bot;
    this.#router = new Router(bot);
    this.#watermarks = new Watermarks(bot);
    this.#startedAt = startedAt;
  }

  async start(): Promise<void> {
    const { client, bindings, stopping, store } = this.#bot;
    await this.#watermarks.load();
    this.#restoredAt = (await store.restoring.lastRestoreAt()) ?? 0;
    client.on(Events.Raw, (event: GatewayDispatchPayload) => {
      if (!stopping.aborted) this.#dispatch(event);
    });
    client.on(Events.ShardReconnecting, () => {
      this.#epoch++;
      bindings.expiries.stop();
    });
    client.on(Events.ShardReady, () => this.#startExpiries());
    client.on(Events.ShardResume, () => this.#startExpiries());
  }

  close(): Promise<void> {
    return this.#watermarks.close();
  }

  #dispatch({ t: type, d: data }: GatewayDispatchPayload): void {
    if (type === Dispatch.MessageCreate) this.#take(data);
    else if (type === Dispatch.MessageUpdate && data.edited_timestamp && isFromPerson(data))
      this.#revise(data, () => this.#router.routeEdit(data));
    else if (type === Dispatch.MessageDelete) this.#revise(data, () => this.#router.routeDeletions([data.id]));
    else if (type === Dispatch.MessageDeleteBulk) this.#revise(data, () => this.#router.routeDeletions(data.ids));
    else if (type === Dispatch.Ready) this.#catchUpOnDms();
    else if (type === Dispatch.GuildCreate && !data.unavailable) this.#catchUpOnGuild(data);
    else if (type === Dispatch.ThreadListSync) this.#catchUpOnRegained(data.threads, data.guild_id);
    else if (type === Dispatch.ThreadUpdate && data.thread_metadata?.locked) this.#unbind(data.id);
    else if (type === Dispatch.ThreadDelete) this.#unbind(data.id);
    else if (type === Dispatch.ChannelDelete) {
      for (const { place } of this.#bot.bindings.all()) if (place.parentId === data.id) this.#unbind(place.channelId);
    }
  }

  #take(message: Incoming): void {
    const { log } = this.#bot;
    const key = message.guild_id ?? DMS;
    const at = timeOf(message.id);
    this.#watermarks.limitTo(at + OVERLAP);
    const unreadSince = this.#unread.get(message.channel_id);
    if (unreadSince) this.#readHistory({ id: message.channel_id, last_message_id: message.id }, key, unreadSince);
    if (!this.#router.concerns(message)) {
      this.#watermarks.advance(key, at);
      return;
    }
    const routed = this.#inOrder(message, () => this.#router.route(message, "live"));
    inBackground(log, "taking a message", this.#watermarks.holding(key, at, routed));
    this.#watermarks.advance(key, at);
  }

  #revise(where: Where, work: () => Promise<void>): void {
    inBackground(this.#bot.log, "taking an edit or a deletion", this.#inOrder(where, work));
  }

  #inOrder({ channel_id, guild_id }: Where, work: () => Promise<void>): Promise<void> {
    const queue = (): Promise<void> => this.#bot.channelLocks.run(channel_id, work);
    return guild_id ? queue() : this.#discovery.run(DMS, async () => [queue()]).then(([queued]) => queued);
  }

  #unbind(threadId: string): void {
    const { channelLocks, bindings, log } = this.#bot;
    if (bindings.at(threadId))
      inBackground(
        log,
        "unbinding a thread",
        channelLocks.run(threadId, () => bindings.unbind(threadId)),
      );
  }

  #catchUpOnDms(): void {
    const { client, access, log } = this.#bot;
    const isFirst = !this.#watermarks.has(DMS);
    const since = this.#watermarks.read(DMS, this.#startedAt);
    const discovery = this.#discovery.run(DMS, async () => {
      const channels: Readable[] = [];
      for (const recipient_id of access.directUsers()) {
        const opening = (): Promise<unknown> => client.rest.post(Routes.userChannels(), { body: { recipient_id } });
        const channel = (await unlessRefused(this.#bot, opening)) as APIDMChannel | undefined;
        if (!channel) continue;
        channels.push(channel);
        this.#readHistory(channel, undefined, since);
      }
      if (isFirst && channels.length > 0) this.#watermarks.limitTo(markAfter(channels), DMS);
    });
    inBackground(log, "catching up on DMs", this.#watermarks.holding(DMS, since, discovery));
  }

  #catchUpOnGuild({ id, joined_at, channels, threads }: GatewayGuildCreateDispatchData): void {
    const { bindings, access, log } = this.#bot;
    // Only a first mark needs this machine's clock, to tell what was written during the login from what is older.
    const isFirst = !this.#watermarks.has(id);
    const first = Math.min(this.#startedAt, markAfter([{ id }, ...channels, ...threads]));
    const since = this.#watermarks.read(id, Math.max(first, Date.parse(joined_at) || 0));
    if (!access.serves({ guildId: id })) return;
    for (const channel of channels) if ("last_message_id" in channel) this.#readHistory(channel, id, since);
    for (const thread of threads) this.#catchUpOnThread(thread, id, since);

    const active = new Set(threads.map((thread) => thread.id));
    const unlisted = [...bindings.all()].filter(({ place }) => place.guildId === id && !active.has(place.channelId));
    const discover = (look: () => Promise<void>): void => {
      const discovery = this.#discovery.run("archives", look);
      inBackground(log, "catching up on archived threads", this.#watermarks.holding(id, since, discovery));
    };
    // A first mark says nothing of archived threads, which may hold messages from before a restore.
    const unlistedSince = isFirst ? Math.max(since, this.#startedAt) : since;
    const parents = new Set<string>();
    for (const { channelId, parentId, isPrivate } of unlisted.map(({ place }) => place)) {
      if (!this.#unread.has(channelId)) this.#unread.set(channelId, unlistedSince);
      if (isPrivate) discover(() => this.#lookUp(channelId, id, unlistedSince));
      else if (parentId) parents.add(parentId);
    }
    for (const parentId of parents) discover(() => this.#catchUpOnArchive(parentId, id, unlistedSince));
  }

  /** For a thread that no list has: a private one, as listing those takes Manage Threads, or a deleted one. */
  async #lookUp(threadId: string, guildId: string, since: number): Promise<void> {
    const thread = await unlessRefused(this.#bot, () =>
      this.#bot.client.rest.get(Routes.channel(threadId)).catch((error: unknown) => {
        if (kindOf(error) === "gone") this.#unbind(threadId);
        throw error;
      }),
    );
    if (thread) this.#catchUpOnThread(thread as APIThreadChannel, guildId, since);
  }

  /** While Bobbin could not view a channel it heard nothing from there, and the server's watermark moved on. */
  #catchUpOnRegained(threads: Readable[], guildId: string): void {
    for (const thread of threads) {
      const binding = this.#bot.bindings.at(thread.id);
      if (binding) this.#readHistory(thread, guildId, binding.since ?? binding.boundAt);
    }
  }

  /** A thread can get a message and be archived, both while Bobbin is down. The list is newest first. */
  async #catchUpOnArchive(parentId: string, guildId: string, since: number): Promise<void> {
    const { client, bindings } = this.#bot;
    const query = new URLSearchParams({ limit: "100" });
    for (let pages = 0; pages < ARCHIVE_PAGES; pages++) {
      const listing = (): Promise<unknown> => client.rest.get(Routes.channelThreads(parentId, "public"), { query });
      const page = (await unlessRefused(this.#bot, listing)) as
        | RESTGetAPIChannelThreadsArchivedPublicResult
        | undefined;
      const threads = (page?.threads ?? []) as APIThreadChannel[];
      for (const thread of threads) if (bindings.at(thread.id)) this.#catchUpOnThread(thread, guildId, since);
      const oldest = threads.at(-1)?.thread_metadata?.archive_timestamp;
      if (page && !page.has_more) return this.#lookUpUnlisted(parentId, guildId, since);
      if (!oldest || Date.parse(oldest) < since - OVERLAP) return;
      query.set("before", oldest);
    }
  }

  async #lookUpUnlisted(parentId: string, guildId: string, since: number): Promise<void> {
    for (const threadId of [...this.#unread.keys()]) {
      const { place } = this.#bot.bindings.at(threadId) ?? {};
      if (place?.parentId === parentId && !place.isPrivate) await this.#lookUp(threadId, guildId, since);
    }
  }

  #catchUpOnThread(thread: APIThreadChannel, guildId: string, since: number): void {
    this.#readHistory(thread, guildId, since);
    if (thread.thread_metadata?.locked) this.#unbind(thread.id);
  }

  #readHistory({ id, last_message_id }: Readable, guild_id: string | undefined, since: number): void {
    const { channelLocks, client, log } = this.#bot;
    this.#unread.delete(id);
    // Of an older message the store no longer knows whether it was answered.
    const from = Math.max(since - OVERLAP, Math.min(since, this.#restoredAt), Date.now() - REPLAY_WINDOW);
    if (!last_message_id || timeOf(last_message_id) < from) return;
    const key = guild_id ?? DMS;
    const attempt = (request: () => Promise<unknown>): Promise<unknown> =>
      unlessRefused(this.#bot, request, this.#tellingOfWait(id, last_message_id));
    const reading = channelLocks.run(id, async () => {
      if (timeOf(last_message_id) > since) await this.#tellIfUnreadable(id, last_message_id);
      for await (const message of messagesAfter(client.rest, id, snowflakeAt(from), attempt)) {
        await this.#router.route({ ...message, guild_id }, "history");
        this.#watermarks.advance(key, timeOf(message.id));
      }
    });
    inBackground(log, "reading a channel's history", this.#watermarks.holding(key, since, reading));
  }

  /** New messages wait behind the history, so a thread is told once if Discord keeps refusing that. */
  #tellingOfWait(threadId: string, lastMessageId: string): OnFailure {
    const { bindings, poster } = this.#bot;
    let told = false;
    return async (error, waitedMs) => {
      const place = bindings.at(threadId)?.place;
      if (told || !place || waitedMs < MINUTE || kindOf(error) !== "barred") return;
      told = true;
      const text = `Discord does not let Bobbin read what it missed here (${quote(causeOf(error))}). It keeps trying, and then answers in order.`;
      await poster.post(`unread/${lastMessageId}`, place, { kind: "notice", text });
    };
  }

  /** Without the permission, Discord gives an empty history and no error. */
  async #tellIfUnreadable(threadId: string, lastMessageId: string): Promise<void> {
    const { bindings, client, poster, store } = this.#bot;
    const place = bindings.at(threadId)?.place;
    const parent = client.channels.cache.get(place?.parentId ?? "");
    if (!place || !parent || parent.isDMBased() || !client.user) return;
    if (parent.permissionsFor(client.user.id)?.has("ReadMessageHistory") !== false) return;
    if ((await store.sent.lastMessageIn(threadId)) === lastMessageId) return;
    await poster.post(`unreadable/${lastMessageId}`, place, { kind: "notice", text: NO_HISTORY });
  }

  /** An expiry waits for its thread's lock, so it is enough that every reading of history is queued there first. */
  #startExpiries(): void {
    const { bindings, stopping, log } = this.#bot;
    const epoch = this.#epoch;
    const discovered = Promise.all([DMS, "archives"].map((key) => this.#discovery.run(key, async () => undefined)));
    const start = (): void => {
      if (epoch === this.#epoch && !stopping.aborted) bindings.expiries.start();
    };
    inBackground(log, "starting the expiry timer", discovered.then(start));
  }
}
