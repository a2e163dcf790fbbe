import type { Table } from "../store/table.ts";
import type { Entry } from "./entries.ts";
import { sessionIdOf } from "./keys.ts";

const FIRST_PAGE = 16;
const LARGEST_PAGE = 512;

/** A session's entries from `first` on. Indexes count from the session's very first entry. */
export class Transcript {
  readonly #table: Table<Entry>;
  readonly #id: string;
  #first: number;
  #entries: Entry[] = [];
  #writing: Promise<void> = Promise.resolve();

  private constructor(table: Table<Entry>, sessionKey: string, first: number) {
    this.#table = table;
    this.#id = sessionIdOf(sessionKey);
    this.#first = first;
  }

  /** No length is stored, since that would be a second write: the first missing key is the end. */
  static async load(table: Table<Entry>, sessionKey: string, first = 0): Promise<Transcript> {
    const transcript = new Transcript(table, sessionKey, first);
    for (let size = FIRST_PAGE; ; size = Math.min(size * 4, LARGEST_PAGE)) {
      const keys = Array.from({ length: size }, (_, offset) => transcript.#keyAt(transcript.length + offset));
      for (const entry of await table.getMany(keys)) {
        if (!entry) return transcript;
        transcript.#entries.push(entry);
      }
    }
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
