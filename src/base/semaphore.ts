import { deferred, unlessAborted } from "./waiting.ts";

/** A fair semaphore. Those who wait take turns by their `owner`, and each owner's go in order. */
export class Semaphore {
  /** The owner whose turn is next comes first. None has an empty set. */
  readonly #queues = new Map<string, Set<() => void>>();
  #size: number;
  #taken = 0;

  constructor(size: number) {
    this.#size = size;
  }

  tryTake(): boolean {
    if (this.#taken >= this.#size) return false;
    this.#taken++;
    return true;
  }

  async take(signal: AbortSignal, owner = ""): Promise<void> {
    if (this.tryTake()) return;
    const { promise, resolve } = deferred();
    this.#queues.set(owner, (this.#queues.get(owner) ?? new Set()).add(resolve));
    try {
      await unlessAborted(promise, signal);
    } catch (error) {
      // No longer queued: the slot was granted just as the signal aborted.
      if (!this.#leave(owner, resolve)) this.give();
      throw error;
    }
  }

  give(): void {
    this.#taken--;
    this.#admit();
  }

  /** Whoever holds a slot keeps it. */
  resize(size: number): void {
    this.#size = size;
    this.#admit();
  }

  #admit(): void {
    // An owner who is put back at the end comes up again in this same loop.
    for (const [owner, queue] of this.#queues) {
      const [next] = queue;
      if (!next || !this.tryTake()) return;
      this.#leave(owner, next);
      if (this.#queues.delete(owner)) this.#queues.set(owner, queue);
      next();
    }
  }

  #leave(owner: string, waiter: () => void): boolean {
    const queue = this.#queues.get(owner);
    const wasQueued = queue?.delete(waiter) ?? false;
    if (queue?.size === 0) this.#queues.delete(owner);
    return wasQueued;
  }
}
