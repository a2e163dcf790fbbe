import type { BindingManager } from "../../bindings/manager.ts";
import { messageOf, ShuttingDown } from "../../errors.ts";
import { Lanes } from "../../lanes.ts";
import { inBackground } from "../../log.ts";
import type { Post } from "../../sessions/posts.ts";
import { quote } from "../../text.ts";
import { DAY } from "../../time/clock.ts";
import { deferred, sleep, within } from "../../time/waiting.ts";
import type { Connection } from "../connection.ts";
import { kindOf, retryDelay } from "../failures.ts";
import type { Part } from "../view/message.ts";
import { partsOf } from "../view/posts.ts";
import type { Audience } from "../view/question.ts";
import { hasFiles, plainerThan } from "./plainer.ts";
import type { SlotWriter } from "./slot-writer.ts";

/** How long a post waits for a permission to come back. */
const FORBIDDEN_FOR = DAY;

interface Queued {
  post: Post;
  /** An earlier attempt may have reached Discord. */
  inDoubt: boolean;
}

/** Delivers the stored posts, in order for each channel. No channel waits for another. */
export class Outbox {
  /** How many posts are on their way this moment, not counting those that wait to be tried again. */
  sending = 0;
  readonly #queues = new Map<string, Queued[]>();
  readonly #intake = new Lanes();
  readonly #connection: Connection;
  readonly #writer: SlotWriter;
  readonly #bindings: BindingManager;
  #onEmpty?: () => void;

  constructor(connection: Connection, writer: SlotWriter, bindings: BindingManager) {
    this.#connection = connection;
    this.#writer = writer;
    this.#bindings = bindings;
  }

  start(): Promise<void> {
    const { bus, store, log } = this.#connection;
    const readAll = (inDoubt: boolean): Promise<void> =>
      this.#intake.run("", async () => {
        const posts = (await store.outbox.all()).map(([, post]) => post).sort((a, b) => a.order - b.order);
        for (const post of posts) this.#enqueue(post, inDoubt && !this.#queues.has(post.place.channelId));
      });
    bus.subscribe("reconnected", () => inBackground(log, "reading the outbox", readAll(false)));
    bus.subscribe("posted", ({ id }) => {
      const reading = this.#intake.run("", async () => {
        const post = await store.outbox.get(id);
        if (post) this.#enqueue(post, false);
      });
      inBackground(log, "reading a post", reading);
    });
    return readAll(true);
  }

  hasPostsFor(channelId: string): boolean {
    return this.#queues.has(channelId);
  }

  /** Gives the waiting posts `ms` to go out. The rest go at the next start. */
  async flush(ms: number): Promise<void> {
    const empty = deferred();
    this.#onEmpty = empty.resolve;
    const flushed = this.#intake
      .run("", async () => this.#queues.size)
      .then((size) => (size > 0 ? empty.promise : undefined));
    await within(this.#connection.clock, ms, flushed);
  }

  #enqueue(post: Post, inDoubt: boolean): void {
    const { channelId } = post.place;
    const queue = this.#queues.get(channelId);
    if (queue?.some((queued) => queued.post.id === post.id)) return;
    if (queue) return void queue.push({ post, inDoubt });
    const fresh = [{ post, inDoubt }];
    this.#queues.set(channelId, fresh);
    inBackground(this.#connection.log, "delivering posts", this.#drain(channelId, fresh));
  }

  async #drain(channelId: string, queue: Queued[]): Promise<void> {
    try {
      for (let [next] = queue; next; [next] = queue) {
        await this.#deliver(next);
        await this.#connection.store.outbox.delete(next.post.id);
        queue.shift();
      }
    } finally {
      this.#queues.delete(channelId);
      if (this.#queues.size === 0) this.#onEmpty?.();
    }
  }

  async #deliver(queued: Queued): Promise<void> {
    const { clock, log, stopping } = this.#connection;
    const { post } = queued;
    const { body, place } = post;
    if (body.kind === "unbind" && this.#bindings.at(place.channelId)?.sessionKey === body.sessionKey) {
      await this.#bindings.unbind(place.channelId);
    }
    let parts = partsOf(post, () => this.#approversAt(post));
    let toldOfPermission = false;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#write(queued, parts);
      } catch (error) {
        if (error instanceof ShuttingDown) throw error;
        stopping.throwIfAborted();
        const kind = kindOf(error);
        log[attempt === 0 ? "warn" : "debug"](
          { err: error, post: post.id, channel: place.channelId },
          "A post did not go out.",
        );
        if (kind === "gone") return this.#redirect(post);
        if (kind === "rejected" || (kind === "forbidden" && hasFiles(parts) && !this.#mayAttach(post))) {
          const plainer = plainerThan(parts, post, messageOf(error));
          if (!plainer)
            return log.error({ err: error, post: post.id }, "Discord will not take a post, so it is dropped.");
          parts = plainer;
          continue;
        }
        if (kind === "forbidden" && clock.now() - post.at > FORBIDDEN_FOR) return this.#redirect(post);
        if (kind === "forbidden" && !toldOfPermission) await this.#tellOfPermission(post, messageOf(error));
        toldOfPermission ||= kind === "forbidden";
        queued.inDoubt ||= kind === "passing";
      }
      await sleep(clock, retryDelay(attempt), stopping);
    }
  }

  async #write({ post, inDoubt }: Queued, parts: Part[]): Promise<void> {
    this.sending++;
    try {
      for (const part of parts) await this.#writer.write(post.place.channelId, part, inDoubt ? post.at : undefined);
    } finally {
      this.sending--;
    }
  }

  /** A result that was due in a public thread goes to its parent. Whatever happens, `/subagents log` has it. */
  async #redirect({ id, place, body }: Post): Promise<void> {
    const { channelId, guildId, parentId, isPrivate } = place;
    await this.#bindings.unbind(channelId);
    if (!parentId || isPrivate || body.kind === "intro" || body.kind === "notice") return;
    await this.#connection.poster.post(`${id}/parent`, { channelId: parentId, guildId }, body);
  }

  async #tellOfPermission({ place, at }: Post, cause: string): Promise<void> {
    const { channelId, guildId, parentId, isPrivate } = place;
    if (!parentId || isPrivate) return;
    const text = `Bobbin cannot post in <#${channelId}> (${quote(cause)}). Give it **View Channel** and **Send Messages in Threads** here; answers wait for a day.`;
    const id = `forbidden/${channelId}/${Math.floor(at / DAY)}`;
    await this.#connection.poster.post(id, { channelId: parentId, guildId }, { kind: "notice", text });
  }

  /** False only where the files are known to be what Discord objects to. */
  #mayAttach({ place }: Post): boolean {
    const { channels, user } = this.#connection.client;
    const channel = channels.cache.get(place.parentId ?? place.channelId);
    return !user || !channel || channel.isDMBased() || channel.permissionsFor(user.id)?.has("AttachFiles") !== false;
  }

  #approversAt({ place }: Post): Audience {
    const { client, settings } = this.#connection;
    const { approvers } = settings.config.channels.discord;
    const roles = client.guilds.cache.get(place.guildId ?? "")?.roles.cache;
    const isRole = (id: string): boolean => client.guilds.cache.some((guild) => guild.roles.cache.has(id));
    return {
      users: approvers.filter((id) => !isRole(id)),
      roles: approvers.filter((id) => roles?.has(id) && id !== place.guildId),
    };
  }
}
