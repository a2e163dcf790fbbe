export const SECRET_NAME = /key|token|secret|password|credential/i;
const HIDDEN = "[secret]";
/** Anything shorter is a placeholder such as `ollama`, and hiding it would garble ordinary text. */
const SHORTEST_SECRET = 12;
/** Less of a secret than this gives nothing away, and may well be an ordinary word. */
const SHORTEST_REMNANT = 8;
/** Every cut leaves a mark: an ellipsis, or a note in brackets on a line of its own. */
const MARKS_AFTER = ["…", "\n["];
const MARKS_BEFORE = ["…", "]\n"];

const ENCODINGS: ((text: string) => Buffer)[] = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(text, "latin1"),
  (text) => Buffer.from(text, "utf16le"),
  (text) => Buffer.from(text, "utf16le").swap16(),
];

/** A login in a URL is a secret that the operator never told Bobbin of. */
export function hideUrlLogins(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/]+(?=@)/g, HIDDEN);
}

/** Keeps the operator's tokens and keys out of logs, threads and transcripts. */
export class Secrets {
  #values: string[] = [];

  constructor(values: (string | undefined)[]) {
    this.include(values);
  }

  /** Each spelling of each secret. */
  get values(): readonly string[] {
    return this.#values;
  }

  /** Those that are long enough to be secrets, and are not known yet. */
  newAmong(values: (string | undefined)[]): string[] {
    return [...new Set(values)].filter(
      (value): value is string =>
        value !== undefined && value.length >= SHORTEST_SECRET && !this.#values.includes(value),
    );
  }

  include(values: (string | undefined)[]): void {
    const secrets = this.newAmong(values);
    const spellings = secrets.flatMap((value) => [
      value,
      JSON.stringify(value).slice(1, -1),
      value.replace(/\s+/g, " "),
    ]);
    this.#addSpellings(spellings);
  }

  /** The earlier ones stay hidden: a key that was replaced may still work. */
  add(others: Secrets): void {
    this.#addSpellings(others.#values);
  }

  #addSpellings(spellings: string[]): void {
    // Longest first, since one secret may hold another.
    this.#values = [...new Set([...this.#values, ...spellings])].sort((a, b) => b.length - a.length);
  }

  /** Also hides what a cut has left of a secret, so code that shortens text need not know of secrets. */
  hide(text: string): string {
    const clean = this.#values.reduce((rest, value) => rest.replaceAll(value, HIDDEN), text);
    const remnants = this.#values.flatMap((value) => [...cutStarts(clean, value), ...cutEnds(clean, value)]);
    let shown = "";
    let position = 0;
    for (const [start, end] of remnants.sort(([a], [b]) => a - b)) {
      if (start >= position) shown += clean.slice(position, start) + HIDDEN;
      position = Math.max(position, end);
    }
    return shown + clean.slice(position);
  }

  /** For text that is still streaming, and may end halfway through a secret. */
  hideUnfinished(text: string): string {
    const clean = this.hide(text);
    const cuts = this.#values.map((value) => {
      const start = clean.lastIndexOf(value.slice(0, 4));
      return start >= 0 && value.startsWith(clean.slice(start)) ? start : clean.length;
    });
    return clean.slice(0, Math.min(clean.length, ...cuts));
  }

  hideIn<T extends object>(value: T): T {
    const json = JSON.stringify(value);
    const clean = this.hide(json);
    return clean === json ? value : JSON.parse(clean);
  }

  /** For a file of any kind. Every other byte stays as it is. */
  hideInBytes(data: Buffer): Buffer {
    let bytes = data.toString("latin1");
    for (const value of this.#values) {
      for (const encode of ENCODINGS) {
        bytes = bytes.replaceAll(encode(value).toString("latin1"), encode(HIDDEN).toString("latin1"));
      }
    }
    return Buffer.from(bytes, "latin1");
  }
}

type Span = [start: number, end: number];

function* placesOf(text: string, part: string): Generator<number> {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) yield at;
}

/** Where the secret begins, and runs into a cut. */
function* cutStarts(text: string, secret: string): Generator<Span> {
  for (const start of placesOf(text, secret.slice(0, SHORTEST_REMNANT))) {
    let end = start;
    while (end < text.length && text[end] === secret[end - start]) end++;
    if (MARKS_AFTER.some((mark) => text.startsWith(mark, end))) yield [start, end];
  }
}

/** Where the rest of the secret follows a cut. */
function* cutEnds(text: string, secret: string): Generator<Span> {
  for (const at of placesOf(text, secret.slice(-SHORTEST_REMNANT))) {
    const end = at + SHORTEST_REMNANT;
    let start = end;
    while (start > 0 && text[start - 1] === secret[secret.length - 1 - (end - start)]) start--;
    if (MARKS_BEFORE.some((mark) => text.endsWith(mark, start))) yield [start, end];
  }
}
