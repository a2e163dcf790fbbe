import { randomUUID } from "node:crypto";
import { Routes } from "discord.js";
import { type Cancel, MINUTE, SECOND } from "../base/clock.ts";
import { ShuttingDown } from "../base/errors.ts";
import { idFrom } from "../base/ids.ts";
import { quote } from "../base/text.ts";
import type { Connection } from "./connection.ts";
import { retryUntilReachable } from "./failures.ts";

/** A failure that is over by then is only logged. */
const TELL_AFTER = SECOND;
const CHANNELS_REMEMBERED = 100;

export function storeTroubleText(cause: string): string {
  return `Bobbin cannot use its database (${quote(cause, 150)}). Work waits, and goes on by itself once the operator has freed disk space or brought the database back.`;
}

/** Tells the channels that are in use when the store fails. It cannot use the outbox, which is in the store. */
export class StoreAlarm {
  readonly #lastUse = new Map<string, number>();
  readonly #told = new Set<string>();
  readonly #connection: Connection;
  #troubleId = "";
  #cancel?: Cancel;

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.health.on("trouble", () => {
      this.#troubleId = randomUUID();
      this.#told.clear();
      this.#tellSoon();
    });
    connection.stopping.addEventListener("abort", () => this.#cancel?.());
  }

  noteUse(channelId: string): void {
    this.#lastUse.delete(channelId);
    this.#lastUse.set(channelId, this.#connection.clock.monotonic());
    const [oldest] = this.#lastUse.keys();
    if (oldest && this.#lastUse.size > CHANNELS_REMEMBERED) this.#lastUse.delete(oldest);
    if (this.#connection.health.trouble) this.#tellSoon();
  }

  #tellSoon(): void {
    const { clock, health, stopping } = this.#connection;
    if (stopping.aborted) return;
    this.#cancel ??= clock.after(TELL_AFTER, () => {
      this.#cancel = undefined;
      if (!health.trouble) return;
      for (const [channelId, usedAt] of this.#lastUse) {
        if (!this.#told.has(channelId) && clock.monotonic() - usedAt <= MINUTE) this.#tell(channelId, health.trouble);
      }
    });
  }

  #tell(channelId: string, cause: string): void {
    const { client, health, log, settings } = this.#connection;
    const troubleId = this.#troubleId;
    const content = settings.secrets.hide(storeTroubleText(cause));
    const body = {
      content,
      allowed_mentions: { parse: [] },
      nonce: idFrom(channelId, troubleId),
      enforce_nonce: true,
    };
    this.#told.add(channelId);
    const telling = retryUntilReachable(this.#connection, async () => {
      if (health.trouble && troubleId === this.#troubleId)
        await client.rest.post(Routes.channelMessages(channelId), { body });
    });
    telling.catch((error: unknown) => {
      if (error instanceof ShuttingDown) return;
      log.warn({ err: error, channel: channelId }, "A channel could not be told of the database's trouble.");
    });
  }
}
