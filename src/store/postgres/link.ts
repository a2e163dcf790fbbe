import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type pg from "pg";
import { z } from "zod";
import { Refusal, ShuttingDown } from "../../base/errors.ts";
import { idFrom } from "../../base/ids.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import { openClient, type Query } from "./client.ts";
import { CREATE_SEATS, HOLDER_PREFIX, LOCK_CLASS, SEATS, SET_UP_LOCK } from "./seats.ts";

/** A killed holder's lock goes when the server notices the closed socket, which takes a moment. */
const LOCK_ATTEMPTS = 10;
const LOCK_RETRY_MS = 100;

interface Events {
  notification: [channel: string, payload: string];
  /** Notifications may have been missed. */
  reconnected: [];
  dropped: [];
  /** Another process has taken the seat. This one can never write again. */
  lost: [Refusal];
}

const seatRow = z.tuple([z.object({ id: z.number(), holder: z.string().nullable(), pid: z.number().nullable() })]);

/**
 * A process's one connection for the store and for signals. It is the connection that holds the seat's lock, so a
 * process that has lost its seat, however long it was frozen, cannot write: that is the fence.
 */
export class Link extends EventEmitter<Events> {
  readonly holder = HOLDER_PREFIX + randomUUID();
  readonly url: string;
  readonly #address: string;
  readonly #channels = new Set<string>();
  readonly #queries = new KeyedMutex();
  #client?: pg.Client;
  #wasSeated = false;
  #ended?: Error;

  constructor(url: string, address: string) {
    super();
    this.url = url;
    this.#address = address;
  }

  /** One at a time and in order. It connects if need be, and does not retry. */
  readonly query: Query = (sql, values) =>
    this.#queries.run("", async () => {
      const client = this.#client ?? (await this.#connect());
      try {
        return (await client.query({ text: sql, values, name: values && idFrom(sql) })).rows;
      } catch (error) {
        // After a timeout the statement may still be running, and nothing could follow it on this connection.
        if (error instanceof Error && /timeout/i.test(error.message)) this.#drop(client);
        throw error;
      }
    });

  async listen(channel: string): Promise<void> {
    this.#channels.add(channel);
    await this.query(`LISTEN "${channel}"`);
  }

  /** Runs `work` while no other process is making tables. */
  async settingUp<T>(work: () => Promise<T>): Promise<T> {
    await this.query(`SELECT pg_advisory_lock(${LOCK_CLASS}, ${SET_UP_LOCK})`);
    const result = await work();
    await this.query(`SELECT pg_advisory_unlock(${LOCK_CLASS}, ${SET_UP_LOCK})`);
    return result;
  }

  async beat(serving: boolean): Promise<void> {
    await this.query(`UPDATE ${SEATS} SET beat_at = now(), serving = $2 WHERE address = $1`, [this.#address, serving]);
  }

  async close(): Promise<void> {
    this.#ended ??= new ShuttingDown();
    const client = this.#client;
    this.#client = undefined;
    await client?.end();
  }

  async #connect(): Promise<pg.Client> {
    if (this.#ended) throw this.#ended;
    let client: pg.Client | undefined;
    client = await openClient(this.url, () => this.#drop(client));
    try {
      await this.#takeSeat(client);
      client.on("notification", ({ channel, payload = "" }) => this.emit("notification", channel, payload));
      for (const channel of this.#channels) await client.query(`LISTEN "${channel}"`);
      // Only now: a caller sends again when it sees the new pid, and this connection must hear that.
      await client.query(
        `UPDATE ${SEATS} SET pid = pg_backend_pid(), beat_at = now(), serving = serving AND $3, holder = $2 WHERE address = $1`,
        [this.#address, this.holder, this.#wasSeated],
      );
      if (this.#ended) throw this.#ended;
    } catch (error) {
      await client.end();
      throw error;
    }
    this.#client = client;
    if (this.#wasSeated) this.emit("reconnected");
    this.#wasSeated = true;
    return client;
  }

  async #takeSeat(client: pg.Client): Promise<void> {
    const address = this.#address;
    if (!this.#wasSeated) {
      await client.query(`BEGIN; SELECT pg_advisory_xact_lock(${LOCK_CLASS}, ${SET_UP_LOCK}); ${CREATE_SEATS}; COMMIT`);
      await client.query(`INSERT INTO ${SEATS} (address) VALUES ($1) ON CONFLICT DO NOTHING`, [address]);
    }
    const read = async (): Promise<z.output<typeof seatRow>[0]> =>
      seatRow.parse((await client.query(`SELECT id, holder, pid FROM ${SEATS} WHERE address = $1`, [address])).rows)[0];

    for (let attempt = 1; ; attempt++) {
      const { id } = await read();
      const [{ locked }] = (await client.query("SELECT pg_try_advisory_lock($1, $2) AS locked", [LOCK_CLASS, id])).rows;
      const { holder, pid } = await read();
      if (this.#wasSeated && holder !== this.holder) throw this.#lose();
      if (locked) break;
      if (attempt === LOCK_ATTEMPTS) throw new Refusal(takenText(address));
      // The server may not have noticed yet that this process's own earlier connection is dead.
      if (this.#wasSeated) {
        const holding = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE classid = $1 AND objid = $2 AND pid = $3";
        await client.query(holding, [LOCK_CLASS, id, pid]);
      }
      await delay(LOCK_RETRY_MS);
    }
  }

  #lose(): Refusal {
    const refusal = new Refusal(
      "Another process took this one's place while it was cut off from PostgreSQL, so this one stops.",
    );
    this.#ended = new ShuttingDown();
    this.emit("lost", refusal);
    return refusal;
  }

  #drop(client: pg.Client | undefined): void {
    if (!client || client !== this.#client) return;
    this.#client = undefined;
    client.connection.stream.destroy();
    this.emit("dropped");
  }
}

function takenText(address: string): string {
  if (address === DISCORD_ADDRESS)
    return "Another `bobbin start` is running on this DATABASE_URL. Stop it first; to add a machine, run `bobbin worker`.";
  return `The ${address.replace("/", " ")} is already running. Stop it, or give this one another name in BOBBIN_WORKER.`;
}
