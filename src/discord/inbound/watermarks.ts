import { type Cancel, SECOND } from "../../base/clock.ts";
import { inBackground } from "../../base/log.ts";
import type { Services } from "../../transport/services.ts";

/** An older mark only means reading a few messages again, so it need not be stored on the way to an answer. */
const STORE_AFTER = 2 * SECOND;

interface Mark {
  latest: number;
  /** The times of the work that is under way. The mark does not pass any of them. */
  holds: Set<{ at: number }>;
  stored?: number;
}

/** For each server, and for all DMs together, the time up to which every message has been handled. */
export class Watermarks {
  readonly #marks = new Map<string, Mark>();
  readonly #services: Services;
  #cancel?: Cancel;
  #closed = false;

  constructor(services: Services) {
    this.#services = services;
  }

  async load(): Promise<void> {
    for (const [key, at] of await this.#services.store.watermarks.list()) {
      this.#marks.set(key, { latest: at, holds: new Set(), stored: at });
    }
  }

  /** `first` is where a mark starts that does not exist yet. It is stored at once, or a crash would move it. */
  read(key: string, first: number): number {
    if (!this.#marks.has(key)) {
      this.#marks.set(key, { latest: first, holds: new Set() });
      inBackground(this.#services.log, "storing a watermark", this.#store());
    }
    return timeOfMark(this.#marks.get(key)) ?? first;
  }

  /** Keeps the mark from passing `at` until `work` has succeeded. */
  async holding(key: string, at: number, work: Promise<unknown>): Promise<void> {
    const hold = { at };
    const holds = this.#marks.get(key)?.holds.add(hold);
    await work;
    holds?.delete(hold);
    this.#storeSoon();
  }

  /** No mark is later than Discord's present, unless it began from a clock that was ahead. */
  limitTo(time: number, key?: string): void {
    for (const [name, mark] of this.#marks) {
      if ((key ?? name) !== name || mark.latest <= time) continue;
      mark.latest = time;
      if (!this.#closed) inBackground(this.#services.log, "storing a watermark", this.#store());
    }
  }

  has(key: string): boolean {
    return this.#marks.has(key);
  }

  advance(key: string, at: number): void {
    const mark = this.#marks.get(key);
    if (!mark || this.#closed) return;
    mark.latest = Math.max(mark.latest, at);
    this.#storeSoon();
  }

  #storeSoon(): void {
    const { clock, log } = this.#services;
    if (this.#closed) return;
    this.#cancel ??= clock.after(STORE_AFTER, () => inBackground(log, "storing a watermark", this.#store()));
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#store();
  }

  async #store(): Promise<void> {
    this.#cancel?.();
    this.#cancel = undefined;
    for (const [key, mark] of this.#marks) {
      const at = timeOfMark(mark);
      if (at === undefined || at === mark.stored) continue;
      mark.stored = at;
      await this.#services.store.watermarks.save(key, at);
    }
  }
}

function timeOfMark(mark: Mark | undefined): number | undefined {
  return mark && [...mark.holds].reduce((earliest, { at }) => Math.min(earliest, at), mark.latest);
}
