import { EventEmitter } from "node:events";
import { SECOND } from "../../base/clock.ts";
import type { Logger } from "../../base/log.ts";
import type { Settings } from "../../config/settings.ts";
import type { Enforcer } from "./enforcer.ts";
import type { Ended, Watched } from "./watched.ts";

const INTERVAL_MS = SECOND;

/**
 * Looks at the sessions' processes once a second, while there are any. They use memory and disk in real time, so it
 * does not follow the bot's clock.
 */
export class LimitWatch extends EventEmitter<{ ended: [Ended] }> {
  readonly #watched = new Set<Watched>();
  readonly #settings: Settings;
  readonly #log: Logger;
  #enforcer?: Enforcer;
  #timer?: NodeJS.Timeout;

  constructor(settings: Settings, log: Logger) {
    super();
    this.#settings = settings;
    this.#log = log;
  }

  add(watched: Watched): void {
    this.#watched.add(watched);
    this.#schedule();
  }

  delete(watched: Watched): void {
    this.#watched.delete(watched);
  }

  #schedule(): void {
    if (this.#watched.size > 0) this.#timer ??= setTimeout(() => void this.#look(), INTERVAL_MS).unref();
  }

  async #look(): Promise<void> {
    try {
      if (this.#watched.size === 0) return;
      const { Enforcer } = await import("./enforcer.ts");
      this.#enforcer ??= new Enforcer(this.#settings, this.#log, this.#watched, (ended) => this.emit("ended", ended));
      await this.#enforcer.look();
    } catch (error) {
      this.#log.warn({ err: error }, "The sessions' limits could not be checked");
    } finally {
      this.#timer = undefined;
      this.#schedule();
    }
  }
}
