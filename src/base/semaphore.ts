import { deferred, unlessAborted } from "./waiting.ts";

/** A fair semaphore. */
export class Semaphore {
  readonly #queue = new Set<() => void>();
  #free: number;

  constructor(size: number) {
    this.#free = size;
  }

  tryTake(): boolean {
    if (this.#free === 0) return false;
    this.#free--;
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
    const [next] = this.#queue;
    if (next && this.#queue.delete(next)) next();
    else this.#free++;
  }
}
