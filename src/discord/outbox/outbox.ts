import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { inBackground } from "../../base/log.ts";
import { count } from "../../base/text.ts";
import { deferred, within } from "../../base/waiting.ts";
import type { Post } from "../../domain/post.ts";
import type { BindingManager } from "../../sessions/bindings/manager.ts";
import type { Bot } from "../bot.ts";
import type { MessageWriter } from "./message-writer.ts";
import { PostSender } from "./post-sender.ts";

const foldsOf = ({ body }: Post): string[] => (body.kind === "notice" && body.folds) || [];

/** The stop notice that replaces a queue's first post, or is itself that post. */
const foldAtHeadOf = (queue: Post[]): Post | undefined =>
  queue.find((post, index) => (index === 0 ? foldsOf(post).length > 0 : foldsOf(post).includes(queue[0]?.id ?? "")));

/** Delivers the stored posts, in order for each channel. No channel waits for another. */
export class Outbox {
  readonly #queues = new Map<string, Post[]>();
  readonly #intake = new KeyedMutex();
  readonly #connection: Bot;
  readonly #sender: PostSender;
  /** Reads of the store that are due, the one at the start included. Each may bring a post for any channel. */
  #unread = 1;
  #onEmpty?: () => void;
  #onDelivered?: (channelId: string) => void;

  constructor(connection: Bot, writer: MessageWriter, bindings: BindingManager) {
    this.#connection = connection;
    this.#sender = new PostSender(connection, writer, bindings);
  }

  /** How many posts are on their way this moment, not counting those that wait to be tried again. */
  get sending(): number {
    return this.#sender.sending;
  }

  start(): Promise<void> {
    const { bus, store, log } = this.#connection;
    const readAll = (): Promise<void> => this.#loadStored(() => store.outbox.list());
    bus.subscribe("reconnected", () => inBackground(log, "reading the outbox", readAll()));
    bus.subscribe("posted", ({ id }) => {
      const reading = this.#loadStored(async () => [await store.outbox.find(id)]);
      inBackground(log, "reading a post", reading);
    });
    this.#unread--;
    return readAll();
  }

  onDelivered(listener: (channelId: string) => void): void {
    this.#onDelivered = listener;
  }

  /** While it may have, a draft must wait, or it would show above an earlier answer. */
  hasPostsFor(channelId: string): boolean {
    return this.#unread > 0 || this.#queues.has(channelId);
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

  #loadStored(read: () => Promise<(Post | undefined)[]>): Promise<void> {
    this.#unread++;
    return this.#intake.run("", async () => {
      // All are queued before any goes out, as the last may fold the first.
      const opened = (await read()).flatMap((post) => (post && this.#enqueue(post) ? post.place.channelId : []));
      for (const channelId of opened) inBackground(this.#connection.log, "delivering posts", this.#drain(channelId));
      this.#unread--;
    });
  }

  /** Returns whether the post opens its channel's queue. */
  #enqueue(post: Post): boolean {
    const { channelId } = post.place;
    const queue = this.#queues.get(channelId);
    if (!queue) this.#queues.set(channelId, [post]);
    else if (!queue.some(({ id }) => id === post.id)) queue.push(post);
    return !queue;
  }

  /** The notice is sent first and deleted last, so a crash only repeats this step. */
  async #fold(fold: Post, queue: Post[]): Promise<void> {
    const { outbox } = this.#connection.store;
    const ids = new Set(foldsOf(fold));
    const left = queue.filter(({ id }) => ids.has(id));
    if (left.length > 0 && fold.body.kind === "notice") {
      const text = `The stop left out ${count(left.length, "message")}. ${fold.body.text}`;
      await this.#sender.deliver({ ...fold, body: { kind: "notice", text } });
    }
    // No read of the store may bring them back meanwhile.
    await this.#intake.run("", async () => {
      for (const post of left) {
        if (post.body.kind !== "turn-end") continue;
        // It still closes the progress message.
        post.body.text = "";
        await outbox.save(post);
        ids.delete(post.id);
      }
      await outbox.remove(...ids);
      await outbox.remove(fold.id);
      for (const post of queue.splice(0)) if (post !== fold && !ids.has(post.id)) queue.push(post);
    });
  }

  async #deliver(post: Post, queue: Post[]): Promise<void> {
    let withdrawn = false;
    await this.#sender.deliver(post, () => {
      withdrawn = foldAtHeadOf(queue) !== undefined;
      return withdrawn;
    });
    if (withdrawn) return;
    await this.#connection.store.outbox.remove(post.id);
    queue.shift();
  }

  async #drain(channelId: string): Promise<void> {
    const queue = this.#queues.get(channelId) ?? [];

    try {
      for (let [next] = queue; next; [next] = queue) {
        const fold = foldAtHeadOf(queue);
        await (fold ? this.#fold(fold, queue) : this.#deliver(next, queue));
        this.#onDelivered?.(channelId);
      }
    } finally {
      this.#queues.delete(channelId);
      if (this.#queues.size === 0) this.#onEmpty?.();
    }
  }
}
