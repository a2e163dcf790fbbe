import { setImmediate } from "node:timers/promises";
import type { Entry } from "../domain/entry.ts";
import { sessionIdOf } from "../domain/session-keys.ts";
import { DAMAGED, type Table } from "./table.ts";

const FIRST_PAGE = 16;
const LARGEST_PAGE = 512;
/** Where an index is damaged, keys that were never written are unreadable too, and no end would be found. */
const MOST_DAMAGED = 10_000;

/** A session's entries from `first` on. Indexes count from the session's very first entry. */
export class Transcript {
  readonly #table: Table<Entry>;
  readonly #id: string;
  #first: number;
  #lastDamaged = -1;
  #entries: Entry[] = [];
  #writing: Promise<void> = Promise.resolve();

  private constructor(table: Table<Entry>, sessionKey: string, first: number) {
    this.#table = table;
    this.#id = sessionIdOf(sessionKey);
    this.#first = first;
  }

  /**
   * No length is stored, since that would be a second write: the end is where the keys stop. A gap is damage, as is a
   * row that cannot be read, and only the entries after the last damage are loaded.
   */
  static async load(table: Table<Entry>, sessionKey: string, first = 0): Promise<Transcript> {
    const transcript = new Transcript(table, sessionKey, first);
    let damaged = 0;
    for (let size = FIRST_PAGE; damaged < MOST_DAMAGED; size = Math.min(size * 4, LARGEST_PAGE)) {
      const start = transcript.length;
      const rows = await table.inspect(Array.from({ length: size }, (_, offset) => transcript.#keyAt(start + offset)));
      const found = rows.slice(0, rows.findLastIndex((row) => row !== undefined) + 1);
      for (const [offset, row] of found.entries()) {
        if (row !== undefined && row !== DAMAGED) transcript.#entries.push(row);
        else {
          damaged++;
          transcript.#lastDamaged = start + offset;
          transcript.forgetBefore(start + offset + 1);
        }
      }
      if (size - found.length >= FIRST_PAGE / 2) break;
    }
    return transcript;
  }

  isDamagedFrom(index: number): boolean {
    return this.#lastDamaged >= index;
  }

  get length(): number {
    return this.#first + this.#entries.length;
  }

  from(index: number): Entry[] {
    return this.#entries.slice(Math.max(0, index - this.#first));
  }

  /** -1 where there is none. */
  lastIndexOf(matches: (entry: Entry) => boolean): number {
    const offset = this.#entries.findLastIndex(matches);
    return offset < 0 ? -1 : this.#first + offset;
  }

  last<Kind extends Entry["kind"]>(kind: Kind): Extract<Entry, { kind: Kind }> | undefined {
    return this.#entries.findLast((entry): entry is Extract<Entry, { kind: Kind }> => entry.kind === kind);
  }

  /** Entries are stored in the order of the calls, so the keys never have a gap. */
  append(...entries: Entry[]): Promise<void> {
    return this.appendAll(entries);
  }

  appendAll(entries: Entry[]): Promise<void> {
    this.#writing = this.#writing.then(async () => {
      await this.#table.setMany(entries.map((entry, offset) => [this.#keyAt(this.length + offset), entry]));
      for (const entry of entries) this.#entries.push(entry);
    });
    return this.#writing;
  }

  /** Frees memory. The store keeps every entry. */
  forgetBefore(index: number): void {
    this.#entries = this.from(index);
    this.#first = Math.max(this.#first, index);
  }

  #keyAt(index: number): string {
    return `${this.#id}/${index}`;
  }
}

/** All that can be read of a transcript, a page at a time, for a reader that may meet one of any length. */
export async function* entriesFrom(
  table: Table<Entry>,
  sessionKey: string,
  from: number,
): AsyncGenerator<[index: number, entry: Entry]> {
  const id = sessionIdOf(sessionKey);
  for (let start = from, size = FIRST_PAGE; ; start += size, size = Math.min(size * 4, LARGEST_PAGE)) {
    const rows = await table.getMany(Array.from({ length: size }, (_, offset) => `${id}/${start + offset}`));
    for (const [offset, row] of rows.entries()) if (row) yield [start + offset, row];
    if (!rows.slice(-FIRST_PAGE / 2).some(Boolean)) return;
    await setImmediate();
  }
}

/** From the end backwards, so that a crash leaves no gap for the rest to hide behind. */
export async function deleteEntries(table: Table<Entry>, sessionKey: string): Promise<void> {
  const id = sessionIdOf(sessionKey);
  // Damaged rows may follow the last one that can be read.
  let end = FIRST_PAGE;
  for await (const [index] of entriesFrom(table, sessionKey, 0)) end = index + FIRST_PAGE;
  for (; end > 0; end -= LARGEST_PAGE) {
    await table.delete(...Array.from({ length: Math.min(end, LARGEST_PAGE) }, (_, back) => `${id}/${end - 1 - back}`));
  }
}
