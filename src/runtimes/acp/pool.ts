import { type Cancel, MINUTE } from "../../base/clock.ts";
import { ShuttingDown } from "../../base/errors.ts";
import { inBackground } from "../../base/log.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { count } from "../../base/text.ts";
import { deferred, unlessAborted } from "../../base/waiting.ts";
import type { Turn } from "../runtime.ts";
import type { AcpConnection } from "./connection.ts";
import type { AcpDeps } from "./deps.ts";
import { AgentGone, NoRoom } from "./failures.ts";

export interface Launch {
  spawn(): Promise<AcpConnection>;
  /** If this fails, the process is ended. */
  prepare(connection: AcpConnection): Promise<void>;
}

/** One process's life, from the wait for a slot to the end of its last descendant. */
class Seat {
  readonly leave = new AbortController();
  readonly slot = deferred();
  readonly ready = deferred<AcpConnection>();
  readonly gone = deferred();
  state: "waiting" | "starting" | "ready" = "waiting";
  connection?: AcpConnection;
  users = 0;
  idleSince = 0;
  cancelExpiry?: Cancel;

  get leaving(): boolean {
    return this.leave.signal.aborted || this.connection?.process.alive === false;
  }

  get activeAt(): number {
    return Math.max(this.idleSince, this.connection?.activeAt ?? 0);
  }

  get idle(): boolean {
    return this.users === 0 && this.state === "ready" && !this.leaving;
  }
}

/** The agent processes of this machine: one for each key, and no more than `acp.maxConcurrentSessions`. */
export class Pool {
  readonly #deps: AcpDeps;
  readonly #onEnd: (key: string, connection: AcpConnection) => void;
  readonly #seats = new Map<string, Seat>();
  readonly #slots: Semaphore;
  #closed = false;

  constructor(deps: AcpDeps, onEnd: (key: string, connection: AcpConnection) => void) {
    this.#deps = deps;
    this.#onEnd = onEnd;
    this.#slots = new Semaphore(deps.settings.config.acp.maxConcurrentSessions);
  }

  peek(key: string): AcpConnection | undefined {
    const seat = this.#seats.get(key);
    return seat?.state === "ready" ? seat.connection : undefined;
  }

  running(): [key: string, connection: AcpConnection][] {
    return [...this.#seats].flatMap(([key, { connection }]) => (connection ? [[key, connection]] : []));
  }

  /** Where every process is at work, a turn queues, and anything else is refused with `NoRoom`. */
  async use<T>(key: string, launch: Launch, work: (agent: AcpConnection) => Promise<T>, turn?: Turn): Promise<T> {
    const unlessStopped = <V>(wait: Promise<V>): Promise<V> => (turn ? unlessAborted(wait, turn.signal) : wait);
    for (let last = this.#seats.get(key); last?.leaving; last = this.#seats.get(key)) {
      this.#dismiss(last);
      await unlessStopped(last.gone.promise);
    }
    if (this.#closed) throw new ShuttingDown();

    const seat = this.#seats.get(key) ?? this.#seat(key, launch);
    seat.users++;
    seat.cancelExpiry?.();
    try {
      if (seat.state === "waiting" && !this.#makeRoom()) {
        if (!turn) throw this.#noRoom();
        await turn.queued(unlessStopped(seat.slot.promise));
      }
      return await work(await unlessStopped(seat.ready.promise));
    } finally {
      if (--seat.users === 0) this.#rest(seat);
    }
  }

  async end(key: string): Promise<void> {
    const seat = this.#seats.get(key);
    if (!seat) return;
    this.#dismiss(seat);
    await seat.gone.promise;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#seats.keys()].map((key) => this.end(key)));
  }

  #seat(key: string, launch: Launch): Seat {
    const seat = new Seat();
    this.#seats.set(key, seat);
    // Its users get the failure, but they may all have left by then.
    seat.ready.promise.catch((error: unknown) => this.#deps.log.debug({ err: error, key }, "An agent did not start"));
    inBackground(this.#deps.log, "ending an agent", this.#live(key, seat, launch));
    return seat;
  }

  async #live(key: string, seat: Seat, launch: Launch): Promise<void> {
    const { signal } = seat.leave;
    let failure: unknown;
    try {
      if (!this.#slots.tryTake()) await this.#slots.take(signal);
      seat.state = "starting";
      seat.slot.resolve();
      seat.connection = await launch.spawn();
      await unlessAborted(launch.prepare(seat.connection), signal);
      seat.state = "ready";
      seat.ready.resolve(seat.connection);
      await unlessAborted(seat.connection.process.closed, signal);
    } catch (error) {
      failure = error;
    }
    this.#dismiss(seat);
    try {
      await seat.connection?.end();
    } finally {
      this.#seats.delete(key);
      if (seat.connection && seat.state === "ready") this.#onEnd(key, seat.connection);
      if (seat.state !== "waiting") this.#slots.give();
      seat.slot.resolve();
      seat.ready.reject(failure);
      seat.gone.resolve();
    }
  }

  #dismiss(seat: Seat): void {
    seat.cancelExpiry?.();
    seat.leave.abort(this.#closed ? new ShuttingDown() : new AgentGone("The agent was closed while it started."));
  }

  #rest(seat: Seat): void {
    seat.idleSince = this.#deps.clock.monotonic();
    if (!seat.idle) this.#dismiss(seat);
    else this.#expireLater(seat);
    this.#makeRoom();
  }

  #expireLater(seat: Seat): void {
    const { clock, settings } = this.#deps;
    const ttl = settings.config.acp.runtime.ttlMinutes * MINUTE;
    if (ttl === 0) return;
    seat.cancelExpiry = clock.after(seat.activeAt + ttl - clock.monotonic(), () => {
      if (seat.connection?.openQuestions) seat.idleSince = clock.monotonic();
      if (clock.monotonic() < seat.activeAt + ttl) this.#expireLater(seat);
      else this.#dismiss(seat);
    });
  }

  /** Ends the longest idle processes. Gives whether that is enough for all who wait. */
  #makeRoom(): boolean {
    const staying = [...this.#seats.values()].filter((seat) => !seat.leaving);
    const excess = staying.length - this.#deps.settings.config.acp.maxConcurrentSessions;
    const idle = staying.filter((seat) => seat.idle).sort((a, b) => a.activeAt - b.activeAt);
    for (const seat of idle.slice(0, Math.max(0, excess))) this.#dismiss(seat);
    return idle.length >= excess;
  }

  #noRoom(): NoRoom {
    const most = count(this.#deps.settings.config.acp.maxConcurrentSessions, "coding agent");
    return new NoRoom(
      `This machine runs at most ${most}, and none is idle. Try again when one has finished, or raise \`acp.maxConcurrentSessions\`.`,
    );
  }
}
