import { deferred, unlessAborted } from "./waiting.ts";

/** A fair semaphore. */
export class Semaphore {
  readonly #queue = new Set<() => void>();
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

  async take(signal: AbortSignal): Promise<void> {
    if (this.tryTake()) return;
    const { promise, resolve } = deferred();
    this.#queue.add(resolve);
    try {
      await unlessAborted(promise, signal);
    } catch (error) {
      // No longer queued: the slot was granted just as the signal aborted.
      if (!this.#queue.delete(resolve)) this.give();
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
    for (const next of this.#queue) {
      if (!this.tryTake()) return;
      this.#queue.delete(next);
      next();
    }
  }
}
