import { EventEmitter, setMaxListeners } from "node:events";
import { type Clock, SECOND } from "../base/clock.ts";
import { messageOf, ShuttingDown } from "../base/errors.ts";
import type { Logger } from "../base/log.ts";
import { backoff, deferred, sleep, within } from "../base/waiting.ts";
import { isDamage, isDiskFull } from "./failures.ts";
import type { Attempt, DamagedRow } from "./table.ts";

/** Two retries fit in it, and a command that waits so long is still answered directly. */
const MOMENT_MS = 600;

/**
 * A store operation that fails is tried until it works, and is loud meanwhile. A full disk or a restarting
 * PostgreSQL thus pauses Bobbin between two steps, and no caller needs a way to undo half of its work.
 * Damage is no outage: it would never pass, so it is logged, and holds up nothing else.
 */
export class StoreHealth extends EventEmitter<{ trouble: [cause: string]; recovered: []; damagedRow: [DamagedRow] }> {
  readonly #causes = new Map<symbol, string>();
  readonly #findings = new Set<string>();
  readonly #closed = new AbortController();
  readonly #clock: Clock;
  readonly #log: Logger;

  constructor(clock: Clock, log: Logger) {
    super();
    this.#clock = clock;
    this.#log = log;
    this.setMaxListeners(0);
    setMaxListeners(0, this.#closed.signal);
  }

  /** Why operations are waiting, if any are. */
  get trouble(): string | undefined {
    return this.#causes.values().next().value;
  }

  /** The trouble that is left after a moment. A full disk, for one, passes once Bobbin has given up its reserve. */
  async lastingTrouble(): Promise<string | undefined> {
    if (!this.trouble) return undefined;
    const { promise, resolve } = deferred();
    this.on("recovered", resolve);
    await within(this.#clock, MOMENT_MS, promise).finally(() => this.off("recovered", resolve));
    return this.trouble;
  }

  readonly attempt: Attempt = async (kind, operation) => {
    const self = Symbol();
    try {
      for (let failures = 0; ; failures++) {
        this.#closed.signal.throwIfAborted();
        try {
          return await operation();
        } catch (error) {
          this.#closed.signal.throwIfAborted();
          if (isDamage(error)) throw error;
          this.#report(self, kind, error);
        }
        await sleep(this.#clock, backoff(failures, 100, 2 * SECOND), this.#closed.signal);
      }
    } finally {
      if (this.#causes.delete(self) && !this.trouble && !this.#closed.signal.aborted) {
        this.#log.info("The database works again.");
        this.emit("recovered");
      }
    }
  };

  readonly reportDamage = (finding: string, row?: DamagedRow): void => {
    if (this.#findings.has(finding)) return;
    this.#findings.add(finding);
    this.#log.error(finding);
    if (row) this.emit("damagedRow", row);
  };

  /** Every later operation fails, which is what stops the work that is under way. */
  close(): void {
    this.#closed.abort(new ShuttingDown());
  }

  #report(operation: symbol, kind: string, error: unknown): void {
    const isNews = !this.trouble;
    this.#causes.set(operation, messageOf(error));
    if (!isNews) return;
    const advice = isDiskFull(error)
      ? "The disk is full. Work waits until there is space."
      : "Work waits until it succeeds; check the disk or the server.";
    this.#log.error({ err: error }, `A database ${kind} failed. ${advice}`);
    this.emit("trouble", messageOf(error));
  }
}
