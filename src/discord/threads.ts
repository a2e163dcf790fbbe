import {
  type APIThreadChannel,
  ChannelFlags,
  ChannelType,
  DiscordAPIError,
  type GuildBasedChannel,
  type PermissionsString,
  RateLimitError,
  type RESTGetAPIGuildThreadsResult,
  RESTJSONErrorCodes,
  type RESTPostAPIGuildForumThreadsJSONBody,
  Routes,
  ThreadAutoArchiveDuration,
} from "discord.js";
import { MINUTE } from "../base/clock.ts";
import { codeOf, Refusal, Unreachable } from "../base/errors.ts";
import { KeyedMutex } from "../base/keyed-mutex.ts";
import { quote } from "../base/text.ts";
import { briefSetUpOf, taskSetUpOf } from "../config/session-facts.ts";
import type { Place } from "../domain/place.ts";
import type { Intro } from "../domain/post.ts";
import { nameOf } from "../domain/session.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import type { BindingManager } from "../sessions/bindings/manager.ts";
import { formatTimer } from "../sessions/bindings/timers.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { ThreadRequest, ThreadWait } from "../transport/contracts/threads.ts";
import { type Connection, timeOf } from "./connection.ts";
import { causeOf, kindOf, mayPass } from "./failure-kinds.ts";
import { forAtMost, retryUntilReachable, unlessRefused } from "./failures.ts";
import { introText } from "./view/intro.ts";

const ATTEMPTS = 3;
const NO_THREAD_ON_MESSAGE: unknown[] = [
  RESTJSONErrorCodes.UnknownMessage,
  RESTJSONErrorCodes.CannotExecuteActionOnSystemMessage,
];

export const permissionName = (permission: string): string =>
  permission.replace(/(?<=[a-z])(?=[A-Z])/g, " ").replace(" In ", " in ");

/** Opens a session's thread, binds it and introduces it. Asked again, it finishes what is left. */
export class Threads {
  readonly #sessionLocks = new KeyedMutex();
  readonly #connection: Connection;
  readonly #bindings: BindingManager;
  readonly #sessions: Sessions;

  constructor(connection: Connection, bindings: BindingManager, sessions: Sessions) {
    this.#sessions = sessions;
    this.#connection = connection;
    this.#bindings = bindings;
  }

  /** With `moves`, a session that has a thread gets a new one. */
  open(request: ThreadRequest, moves = false): Promise<Place | ThreadWait> {
    return this.#sessionLocks.run(request.session.key, async () => {
      const { client, poster, log } = this.#connection;
      const { session, at, memberId } = request;
      const intro = this.#introOf({ ...request, session: await this.#sessions.inEffect(session) });
      const existing = moves ? undefined : this.#bindings.of(session.key)?.place;
      if (!existing && !at.guildId && session.lineage.length > 0 && this.#bindings.at(at.channelId)) {
        throw new Refusal("A DM has no threads, and another session is bound to this one. Spawn without `thread`.");
      }
      // A worker asks again when this process has restarted meanwhile.
      const inDoubt = request.isRetry || (!moves && session.createdAt < (client.readyTimestamp ?? 0));
      const isHere = !at.guildId || request.threadId === at.channelId;
      const place = existing ?? (isHere ? at : await this.#create(request, intro, inDoubt));
      if ("opensAt" in place) return place;
      const { boundAt } = await this.#bindings.bind(session, place, memberId);
      // A forum post that Bobbin opens begins with the intro.
      if (isHere || !client.channels.cache.get(place.parentId ?? "")?.isThreadOnly()) {
        await poster.post(`intro/${sessionIdOf(session.key)}/${boundAt}`, place, intro);
      }
      if (!place.parentId) return place;
      try {
        await client.rest.put(Routes.threadMembers(place.channelId, memberId));
      } catch (error) {
        log.warn({ err: error }, "The requester could not be added to their thread. The announce will ping them.");
      }
      return place;
    });
  }

  /** Refuses where an answer could not be posted, before any work is spent on it. */
  async requireCanPost({ channelId, parentId, isPrivate }: Place): Promise<void> {
    const { client, application } = this.#connection;
    const channel = client.channels.cache.get(parentId ?? channelId);
    if (!channel || channel.isDMBased()) return;
    const needed: PermissionsString[] = ["ViewChannel", parentId ? "SendMessagesInThreads" : "SendMessages"];
    const missing = channel.permissionsFor(application.botId)?.missing(needed) ?? [];
    if (missing.length > 0) throw refusalOf("post", missing, channel);
    // Commands arrive from a private thread even if Bobbin is not in it, but messages do not.
    const fetching = (): Promise<unknown> => client.rest.get(Routes.channel(channelId));
    if (isPrivate && !(await unlessRefused(this.#connection, fetching, forAtMost(MINUTE)))) {
      throw new Refusal("Bobbin is not in this private thread. Mention it here to add it, then try again.");
    }
  }

  async isDeleted({ channelId }: Place): Promise<boolean> {
    try {
      await retryUntilReachable(this.#connection, () => this.#connection.client.channels.fetch(channelId));
      return false;
    } catch (error) {
      if (!(error instanceof DiscordAPIError)) throw error;
      return error.code === RESTJSONErrorCodes.UnknownChannel;
    }
  }

  timersAt(place: Place): string {
    const shown = (name: "idle" | "max-age"): string =>
      `${name} ${formatTimer(this.#bindings.timer(name, place, "channel").ms)}`;
    return `${shown("idle")}, ${shown("max-age")}`;
  }

  #introOf({ session, at, task, notes }: ThreadRequest): Intro {
    const { settings } = this.#connection;
    const facts = briefSetUpOf(settings, session);
    const intro: Intro = {
      kind: "intro",
      name: nameOf(session),
      task,
      facts: [...facts, ["Timers", this.timersAt(at)]],
      line: session.project && taskSetUpOf(settings, session),
      notes,
    };
    return settings.secrets.hideIn(intro);
  }

  async #create({ session, at, threadId }: ThreadRequest, intro: Intro, inDoubt: boolean): Promise<Place | ThreadWait> {
    const { client, clock } = this.#connection;
    if (!client.isReady()) throw new Unreachable("Bobbin is not connected to Discord yet. Try again in a moment.");
    const parent = client.channels.cache.get(at.parentId ?? at.channelId);
    if (!parent || parent.isDMBased()) throw new Refusal("Bobbin cannot see this channel. Give it View Channel here.");
    const body = bodyFor(parent, at, intro);
    const needed = permissionsFor(parent, at);
    // Checked first: Discord would open a thread that Bobbin then could not write in.
    const missing = parent.permissionsFor(client.user.id)?.missing(needed) ?? [];
    if (missing.length > 0) throw refusalOf("open a thread", missing, parent);

    for (let attempt = 1; ; attempt++) {
      try {
        const thread =
          (threadId ? await this.#openOnMessage(parent, threadId, intro) : undefined) ??
          // Opening a thread takes no nonce, so after any doubt the thread is looked for first.
          (inDoubt || attempt > 1 ? await this.#findEmpty(parent, intro.name, session.createdAt) : undefined) ??
          ((await client.rest.post(Routes.threads(parent.id), { body })) as APIThreadChannel);
        const isPrivate = thread.type === ChannelType.PrivateThread;
        return { channelId: thread.id, guildId: parent.guildId, parentId: parent.id, isPrivate };
      } catch (error) {
        if (error instanceof RateLimitError) return { opensAt: clock.now() + error.retryAfter };
        const cause = causeOf(error);
        const kind = kindOf(error);
        if (kind === "forbidden" && /missing/i.test(cause)) throw refusalOf("open a thread", needed, parent, cause);
        if (!mayPass(kind))
          throw new Refusal(`Discord refused the thread: ${quote(cause)}. Mend that, or use \`thread: False\`.`);
        if (attempt === ATTEMPTS || kind === "barred")
          throw new Unreachable(`Discord failed to open a thread (${quote(cause)}). Try again soon.`);
      }
    }
  }

  /** Such a thread takes its message's id, so asking twice opens one. None where the message is gone or has another. */
  async #openOnMessage(parent: GuildBasedChannel, id: string, intro: Intro): Promise<APIThreadChannel | undefined> {
    const { client } = this.#connection;
    try {
      return (await client.rest.post(Routes.threads(parent.id, id), { body: namingOf(intro) })) as APIThreadChannel;
    } catch (error) {
      if (NO_THREAD_ON_MESSAGE.includes(codeOf(error))) return undefined;
      if (codeOf(error) !== RESTJSONErrorCodes.ThreadAlreadyCreatedForMessage) throw error;
    }
    const thread = (await client.rest.get(Routes.channel(id))) as APIThreadChannel;
    const isFree = thread.owner_id === client.user?.id && !thread.thread_metadata?.locked && !this.#bindings.at(id);
    return isFree ? thread : undefined;
  }

  async #findEmpty(parent: GuildBasedChannel, name: string, since: number): Promise<APIThreadChannel | undefined> {
    const { client } = this.#connection;
    const { threads } = (await client.rest.get(
      Routes.guildActiveThreads(parent.guildId),
    )) as RESTGetAPIGuildThreadsResult;
    return (threads as APIThreadChannel[]).find(
      (thread) =>
        thread.owner_id === client.user?.id &&
        thread.parent_id === parent.id &&
        thread.name === name &&
        timeOf(thread.id) > since - MINUTE &&
        (thread.last_message_id ?? thread.id) === thread.id &&
        !this.#bindings.at(thread.id),
    );
  }
}

// https://discord.com/developers/docs/topics/threads#permissions
function permissionsFor(parent: GuildBasedChannel, { isPrivate }: Place): PermissionsString[] {
  const toCreate = parent.isThreadOnly() ? "SendMessages" : isPrivate ? "CreatePrivateThreads" : "CreatePublicThreads";
  return ["ViewChannel", toCreate, "SendMessagesInThreads"];
}

function refusalOf(
  act: string,
  permissions: string[],
  parent: GuildBasedChannel,
  cause = "Missing Permissions",
): Refusal {
  const names = permissions.map((permission) => `**${permissionName(permission)}**`).join(", ");
  return new Refusal(`Discord does not let Bobbin ${act} here (${cause}). Give it ${names} in <#${parent.id}>.`);
}

function namingOf({ name }: Intro): { name: string; auto_archive_duration: ThreadAutoArchiveDuration } {
  return { name, auto_archive_duration: ThreadAutoArchiveDuration.OneDay };
}

function bodyFor(parent: GuildBasedChannel, { isPrivate }: Place, intro: Intro): object {
  const common = namingOf(intro);
  if (parent.isThreadOnly()) {
    const tag = parent.flags.has(ChannelFlags.RequireTag)
      ? parent.availableTags.find(({ moderated }) => !moderated)
      : undefined;
    const message = { content: introText(intro), allowed_mentions: { parse: [] } };
    return { ...common, message, applied_tags: tag && [tag.id] } satisfies RESTPostAPIGuildForumThreadsJSONBody;
  }
  if (parent.type === ChannelType.GuildAnnouncement) return { ...common, type: ChannelType.AnnouncementThread };
  if (parent.type !== ChannelType.GuildText) {
    throw new Refusal("This kind of channel has no threads. Use a text channel, or `thread: False`.");
  }
  return { ...common, type: isPrivate ? ChannelType.PrivateThread : ChannelType.PublicThread };
}
