const HIDDEN = "[secret]";
/** Anything shorter is a placeholder such as `ollama`, and hiding it would garble ordinary text. */
const SHORTEST_SECRET = 12;

/** Keeps the operator's tokens and keys out of logs, threads and transcripts. */
export class Secrets {
  readonly #values: string[];

  constructor(values: (string | undefined)[]) {
    const secrets = values.filter((value): value is string => (value?.length ?? 0) >= SHORTEST_SECRET);
    this.#values = [...new Set(secrets.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]))];
  }

  hide(text: string): string {
    return this.#values.reduce((clean, value) => clean.replaceAll(value, HIDDEN), text);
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
}
