import { type Cancel, MINUTE } from "../../base/clock.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { count } from "../../base/text.ts";
import { deferred, unlessAborted } from "../../base/waiting.ts";
import type { Turn } from "../runtime.ts";
import type { AcpConnection } from "./connection.ts";
import type { AcpDeps } from "./deps.ts";
import { AgentGone, PoolFull } from "./failures.ts";

export interface Launch {
  spawn(): Promise<AcpConnection>;
  /** If this fails, the process is ended. */
  prepare(connection: AcpConnection): Promise<void>;
}

/** One process's life, from the wait for a slot to the end of its last descendant. */
class PoolEntry {
  readonly eviction = new AbortController();
  readonly slot = deferred();
  readonly ready = deferred<AcpConnection>();
  readonly ended = deferred();
  state: "waiting" | "starting" | "ready" = "waiting";
  connection?: AcpConnection;
  users = 0;
  idleSince = 0;
  cancelExpiry?: Cancel;

  get isEnding(): boolean {
    return this.eviction.signal.aborted || this.connection?.process.alive === false;
  }

  get activeAt(): number {
    return Math.max(this.idleSince, this.connection?.activeAt ?? 0);
  }

  get idle(): boolean {
    return this.users === 0 && this.state === "ready" && !this.isEnding;
  }
}

/** The agent processes of this machine: one for each key, and no more than `acp.maxConcurrentSessions`. */
export class Pool {
  readonly #deps: AcpDeps;
  readonly #onEnd: (key: string, connection: AcpConnection) => void;
  readonly #entries = new Map<string, PoolEntry>();
  readonly #slots: Semaphore;
  #closed = false;

  constructor(deps: AcpDeps, onEnd: (key: string, connection: AcpConnection) => void) {
    this.#deps = deps;
    this.#onEnd = onEnd;
    this.#slots = new Semaphore(deps.settings.config.acp.maxConcurrentSessions);
    deps.reloader?.on("reloaded", () => this.#slots.resize(deps.settings.config.acp.maxConcurrentSessions));
  }

  peek(key: string): AcpConnection | undefined {
    const entry = this.#entries.get(key);
    return entry?.state === "ready" ? entry.connection : undefined;
  }

  running(): [key: string, connection: AcpConnection][] {
    return [...this.#entries].flatMap(([key, { connection }]) => (connection ? [[key, connection]] : []));
  }

  /** Where every process is at work, a turn queues, and anything else is refused with `PoolFull`. */
  async use<T>(key: string, launch: Launch, work: (agent: AcpConnection) => Promise<T>, turn?: Turn): Promise<T> {
    const unlessStopped = <V>(wait: Promise<V>): Promise<V> => (turn ? unlessAborted(wait, turn.signal) : wait);
    for (let last = this.#entries.get(key); last?.isEnding; last = this.#entries.get(key)) {
      this.#evict(last);
      await unlessStopped(last.ended.promise);
    }
    if (this.#closed) throw new ShuttingDown();

    const entry = this.#entries.get(key) ?? this.#add(key, launch, turn?.payer);
    entry.users++;
    entry.cancelExpiry?.();
    try {
      if (entry.state === "waiting" && !this.#makeRoom()) {
        if (!turn) throw this.#poolFull();
        await turn.queued(unlessStopped(entry.slot.promise));
      }
      return await work(await unlessStopped(entry.ready.promise));
    } finally {
      if (--entry.users === 0) this.#release(entry);
    }
  }

  async end(key: string): Promise<void> {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#evict(entry);
    await entry.ended.promise;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#entries.keys()].map((key) => this.end(key)));
  }

  #add(key: string, launch: Launch, payer?: string): PoolEntry {
    const entry = new PoolEntry();
    this.#entries.set(key, entry);
    // Its users get the failure, but they may all have left by then.
    entry.ready.promise.catch((error: unknown) => this.#deps.log.debug({ err: error, key }, "An agent did not start"));
    inBackground(this.#deps.log, "ending an agent", this.#runProcess(key, entry, launch, payer));
    return entry;
  }

  async #runProcess(key: string, entry: PoolEntry, launch: Launch, payer?: string): Promise<void> {
    const { signal } = entry.eviction;
    let failure: unknown;
    try {
      if (!this.#slots.tryTake()) await this.#slots.take(signal, payer);
      entry.state = "starting";
      entry.slot.resolve();
      entry.connection = await launch.spawn();
      await unlessAborted(launch.prepare(entry.connection), signal);
      entry.state = "ready";
      entry.ready.resolve(entry.connection);
      await unlessAborted(entry.connection.process.closed, signal);
    } catch (error) {
      failure = error;
    }
    this.#evict(entry);
    try {
      await entry.connection?.end();
    } finally {
      this.#entries.delete(key);
      if (entry.connection && entry.state === "ready") this.#onEnd(key, entry.connection);
      if (entry.state !== "waiting") this.#slots.give();
      entry.slot.resolve();
      entry.ready.reject(failure);
      entry.ended.resolve();
    }
  }

  #evict(entry: PoolEntry): void {
    entry.cancelExpiry?.();
    entry.eviction.abort(this.#closed ? new ShuttingDown() : new AgentGone("The agent was closed while it started."));
  }

  #release(entry: PoolEntry): void {
    entry.idleSince = this.#deps.clock.monotonic();
    if (!entry.idle) this.#evict(entry);
    else this.#expireLater(entry);
    this.#makeRoom();
  }

  #expireLater(entry: PoolEntry): void {
    const { clock, settings } = this.#deps;
    const ttl = settings.config.acp.runtime.ttlMinutes * MINUTE;
    if (ttl === 0) return;
    entry.cancelExpiry = clock.after(entry.activeAt + ttl - clock.monotonic(), () => {
      if (entry.connection?.openQuestions) entry.idleSince = clock.monotonic();
      if (clock.monotonic() < entry.activeAt + ttl) this.#expireLater(entry);
      else this.#evict(entry);
    });
  }

  /** Ends the longest idle processes. Returns whether that is enough for all who wait. */
  #makeRoom(): boolean {
    const alive = [...this.#entries.values()].filter((entry) => !entry.isEnding);
    const excess = alive.length - this.#deps.settings.config.acp.maxConcurrentSessions;
    const idle = alive.filter((entry) => entry.idle).sort((a, b) => a.activeAt - b.activeAt);
    for (const entry of idle.slice(0, Math.max(0, excess))) this.#evict(entry);
    return idle.length >= excess;
  }

  #poolFull(): PoolFull {
    const most = count(this.#deps.settings.config.acp.maxConcurrentSessions, "coding agent");
    return new PoolFull(
      `This machine runs at most ${most}, and none is idle. Try again when one has finished, or raise \`acp.maxConcurrentSessions\`.`,
    );
  }
}
