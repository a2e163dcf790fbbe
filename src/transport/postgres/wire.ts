import { idFrom } from "../../base/ids.ts";
import { inBackground, type Logger } from "../../base/log.ts";
import type { Link } from "../../store/postgres/link.ts";

/** A notification holds 8,000 bytes. */
const CHUNK = 7900;
const NOTIFY_ALL = "SELECT count(pg_notify($1, chunk)) FROM unnest($2::text[]) AS chunk";

const channelOf = (name: string): string => `bobbin_${idFrom(name)}`;

/** JSON of any size over LISTEN and NOTIFY. One statement's notifications arrive together and in order. */
export class Wire {
  readonly #listeners = new Map<string, (message: unknown) => void>();
  readonly #link: Link;
  readonly #log: Logger;
  #chunks: string[] = [];

  constructor(link: Link, log: Logger) {
    this.#link = link;
    this.#log = log;
    link.on("notification", (channel, payload) =>
      inBackground(log, "taking a signal", this.#receive(channel, payload)),
    );
  }

  /** A failure needs no retry: the link listens to every channel again when it reconnects. */
  async listen(name: string, listener: (message: unknown) => void): Promise<void> {
    this.#listeners.set(channelOf(name), listener);
    await this.#link
      .listen(channelOf(name))
      .catch((error: unknown) => this.#log.debug({ err: error }, "LISTEN has to wait."));
  }

  /** What is sent while PostgreSQL is away is lost. Its senders make up for that when they reconnect. */
  async send(name: string, message: unknown): Promise<void> {
    const text = Buffer.from(JSON.stringify(message)).toString("base64");
    const total = Math.ceil(text.length / CHUNK);
    const chunks = Array.from(
      { length: total },
      (_, index) => `${index} ${total} ${text.slice(index * CHUNK, (index + 1) * CHUNK)}`,
    );
    await this.#link.query(NOTIFY_ALL, [channelOf(name), chunks]).catch((error: unknown) => {
      this.#log.debug({ err: error }, "A signal was not sent.");
    });
  }

  async #receive(channel: string, payload: string): Promise<void> {
    const [index, total, chunk = ""] = payload.split(" ");
    if (index === "0") this.#chunks = [];
    if (this.#chunks.push(chunk) !== Number(total)) return;
    const text = this.#chunks.splice(0).join("");
    this.#listeners.get(channel)?.(JSON.parse(Buffer.from(text, "base64").toString()));
  }
}
