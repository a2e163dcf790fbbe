import type { BindingManager } from "../../bindings/manager.ts";
import { Lanes } from "../../lanes.ts";
import { inBackground } from "../../log.ts";
import type { Post } from "../../sessions/posts.ts";
import { deferred, within } from "../../time/waiting.ts";
import type { Connection } from "../connection.ts";
import { Courier } from "./courier.ts";
import type { SlotWriter } from "./slot-writer.ts";

/** Delivers the stored posts, in order for each channel. No channel waits for another. */
export class Outbox {
  readonly #queues = new Map<string, Post[]>();
  readonly #intake = new Lanes();
  readonly #connection: Connection;
  readonly #courier: Courier;
  /** Reads of the store that are due, the one at the start included. Each may bring a post for any channel. */
  #unread = 1;
  #onEmpty?: () => void;
  #onDelivered?: (channelId: string) => void;

  constructor(connection: Connection, writer: SlotWriter, bindings: BindingManager) {
    this.#connection = connection;
    this.#courier = new Courier(connection, writer, bindings);
  }

  /** How many posts are on their way this moment, not counting those that wait to be tried again. */
  get sending(): number {
    return this.#courier.sending;
  }

  start(): Promise<void> {
    const { bus, store, log } = this.#connection;
    const readAll = (): Promise<void> =>
      this.#takeIn(async () => (await store.outbox.all()).map(([, post]) => post).sort((a, b) => a.order - b.order));
    bus.subscribe("reconnected", () => inBackground(log, "reading the outbox", readAll()));
    bus.subscribe("posted", ({ id }) => {
      const reading = this.#takeIn(() => store.outbox.getMany([id]));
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

  #takeIn(read: () => Promise<(Post | undefined)[]>): Promise<void> {
    this.#unread++;
    return this.#intake.run("", async () => {
      for (const post of await read()) if (post) this.#enqueue(post);
      this.#unread--;
    });
  }

  #enqueue(post: Post): void {
    const { channelId } = post.place;
    const queue = this.#queues.get(channelId);
    if (queue?.some(({ id }) => id === post.id)) return;
    if (queue) return void queue.push(post);
    const fresh = [post];
    this.#queues.set(channelId, fresh);
    inBackground(this.#connection.log, "delivering posts", this.#drain(channelId, fresh));
  }

  async #drain(channelId: string, queue: Post[]): Promise<void> {
    try {
      for (let [next] = queue; next; [next] = queue) {
        await this.#courier.deliver(next);
        await this.#connection.store.outbox.delete(next.id);
        queue.shift();
        this.#onDelivered?.(channelId);
      }
    } finally {
      this.#queues.delete(channelId);
      if (this.#queues.size === 0) this.#onEmpty?.();
    }
  }
}
