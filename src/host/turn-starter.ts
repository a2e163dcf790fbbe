import { inBackground, type Logger } from "../base/log.ts";
import type { HostContext } from "./lifecycle/feature.ts";
import type { TurnPipeline } from "./turn-pipeline.ts";

interface Parts extends Pick<HostContext, "inbox" | "workload"> {
  pipeline: TurnPipeline;
}

/** Starts each session's turns, one at a time, for as long as it has mail. */
export class TurnStarter {
  /** The sessions that have a turn running, or waiting for their lock. */
  readonly #started = new Set<string>();
  readonly #log: Logger;
  readonly #parts: Parts;
  #isOn = false;
  #wakes = 0;

  constructor(log: Logger, parts: Parts) {
    this.#log = log;
    this.#parts = parts;
    parts.inbox.on("mail", ({ sessionKey }) => this.#startTurn(sessionKey));
    parts.workload.on("interruptionOver", (key) => this.#startTurn(key));
    parts.workload.on("woken", () => this.#startAll());
  }

  start(): void {
    this.#isOn = true;
    this.#startAll();
  }

  #startAll(): void {
    this.#wakes++;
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
    const wakes = this.#wakes;
    const turn = workload
      .whenIdle(key, () => pipeline.takeTurn(key, mayStart))
      .finally(() => this.#started.delete(key));
    // After a fault the mail stays, and is tried again when more arrives: at once would be a busy loop.
    const next = turn.then((result) => {
      if (result !== "held" || this.#wakes !== wakes) this.#startTurn(key);
    });
    inBackground(this.#log, "running a session", next);
  }
}
