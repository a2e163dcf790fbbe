import { encodingNote } from "../../base/encoding.ts";
import { count, head, tail } from "../../base/text.ts";

/** The start and the end of a stream of text, however long it gets. */
export class Output {
  readonly #kept: number;
  #start = "";
  #end = "";
  #length = 0;

  /** Keeps `kept` characters at each end. */
  constructor(kept: number) {
    this.#kept = kept;
  }

  /** Of all that was added. */
  get length(): number {
    return this.#length;
  }

  add(text: string): void {
    const opening = this.#length === this.#start.length ? head(text, this.#kept - this.#length) : "";
    this.#start += opening;
    this.#end += text.slice(opening.length);
    this.#length += text.length;
    // Cutting copies the text, so it waits until there is much to cut.
    if (this.#end.length > 2 * this.#kept) this.#end = tail(this.#end, this.#kept);
  }

  /** The text from `position` on, with notes on unreadable bytes and in place of what was dropped. */
  since(position: number): string {
    const end = tail(this.#end, Math.min(this.#kept, this.#length - position));
    const start = this.#start.slice(position);
    const dropped = this.#length - position - start.length - end.length;
    const text = dropped > 0 ? `${start}\n[${count(dropped, "character")} dropped]\n${end}` : start + end;
    return encodingNote(text) + text;
  }
}
