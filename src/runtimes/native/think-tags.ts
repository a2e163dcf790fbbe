const TAGS = ["think", "thinking", "thought"].flatMap((name) => [`<${name}>`, `</${name}>`]);
const LONGEST_TAG = Math.max(...TAGS.map(({ length }) => length));
const TOKEN = new RegExp(`(${TAGS.join("|")}|\`+|~{3,}|\n)`, "i");
/** No fence is this long, and holding back more would make a run of backticks quadratic. */
const LONGEST_FENCE = 32;

/** Takes the reasoning that some servers write as `<think>…</think>` out of streaming text. In code, the tags stay. */
export class ThinkTagFilter {
  /** The end of the last piece, which the next may turn into a tag or a longer fence. */
  #unread = "";
  /** The backticks or tildes that opened the code that the text is in. */
  #fence?: string;
  #thought?: { closingTag: string; text: string };
  #hasThought = false;
  #hasSpoken = false;

  /** Returns the text that is now known to be visible. */
  push(piece: string): string {
    const text = this.#unread + piece;
    const readable = text.length - unfinishedLength(text);
    this.#unread = text.slice(readable);
    return this.#read(text.slice(0, readable));
  }

  /** Returns the rest. A tag in the middle of an answer that never closes was a mention of the tag. */
  end(): string {
    const rest = this.#read(this.#unread);
    return rest + (this.#hasSpoken ? (this.#thought?.text ?? "") : "");
  }

  #read(text: string): string {
    return text
      .split(TOKEN)
      .map((token) => this.#visiblePartOf(token))
      .join("");
  }

  #visiblePartOf(token: string): string {
    const tag = token.toLowerCase();
    if (!this.#thought && !this.#fence && TAGS.includes(tag) && !tag.startsWith("</")) {
      this.#thought = { closingTag: tag.replace("<", "</"), text: "" };
      this.#hasThought = true;
    }
    if (this.#thought) {
      this.#thought.text += token;
      if (tag === this.#thought.closingTag) this.#thought = undefined;
      return "";
    }
    this.#followCode(token);
    const visible = this.#hasThought && !this.#hasSpoken ? token.trimStart() : token;
    this.#hasSpoken ||= visible.trim() !== "";
    return visible;
  }

  #followCode(token: string): void {
    const fence = this.#fence;
    if (!fence) this.#fence = /^(`|~~~)/.test(token) ? token : undefined;
    else if (fence.length < 3 ? token === fence || token === "\n" : token.startsWith(fence)) this.#fence = undefined;
  }
}

function unfinishedLength(text: string): number {
  const ending = text.slice(-Math.max(LONGEST_TAG, LONGEST_FENCE)).toLowerCase();
  const [unfinished = ""] = /`+$|~+$|<[/a-z]*$/.exec(ending) ?? [];
  return !unfinished.startsWith("<") || TAGS.some((tag) => tag.startsWith(unfinished)) ? unfinished.length : 0;
}
