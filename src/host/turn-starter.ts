import { inBackground, type Logger } from "../base/log.ts";
import type { Inbox } from "./queue/inbox.ts";
import type { Workload } from "./queue/workload.ts";
import type { TurnPipeline } from "./turn-pipeline.ts";

interface Parts {
  inbox: Inbox;
  workload: Workload;
  pipeline: TurnPipeline;
}

/** Starts each session's turns, one at a time, for as long as it has mail. */
export class TurnStarter {
  /** The sessions that have a turn running, or waiting for their lock. */
  readonly #started = new Set<string>();
  readonly #log: Logger;
  readonly #parts: Parts;
  #isOn = false;

  constructor(log: Logger, parts: Parts) {
    this.#log = log;
    this.#parts = parts;
    parts.inbox.on("mail", ({ sessionKey }) => this.#startTurn(sessionKey));
    parts.workload.on("interruptionOver", (key) => this.#startTurn(key));
  }

  start(): void {
    this.#isOn = true;
    for (const key of this.#parts.inbox.sessionKeys()) this.#startTurn(key);
  }

  stop(): void {
    this.#isOn = false;
  }

  #startTurn(key: string): void {
    const { inbox, workload, pipeline } = this.#parts;
    const mayStart = (): boolean => this.#isOn && !workload.isBeingInterrupted(key) && inbox.of(key).length > 0;
    if (this.#started.has(key) || !mayStart()) return;
    this.#started.add(key);
    const turn = workload
      .whenIdle(key, () => pipeline.takeTurn(key, mayStart))
      .finally(() => this.#started.delete(key));
    // After a fault the mail stays, and is tried again when more arrives: at once would be a busy loop.
    const next = turn.then(() => this.#startTurn(key));
    inBackground(this.#log, "running a session", next);
  }
}
