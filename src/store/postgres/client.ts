import pg from "pg";
import { SECOND } from "../../base/clock.ts";
import { messageOf, Refusal } from "../../base/errors.ts";

export const SCHEMA = "bobbin";
export const QUEUE_SCHEMA = "bobbin_queue";

export type Query = (sql: string, values?: unknown[]) => Promise<unknown[]>;

/** Either side notices within half a minute that the other's machine has gone. */
export async function openClient(url: string, onEnd: (error?: Error) => void): Promise<pg.Client> {
  const client = new pg.Client({
    connectionString: url,
    application_name: "bobbin",
    connectionTimeoutMillis: 10 * SECOND,
    query_timeout: 30 * SECOND,
    keepAlive: true,
  });
  client.on("error", onEnd).on("end", onEnd);
  await client.connect();
  await client.query("SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3");
  // Keepalives stop while sent data is unacknowledged.
  await client.query("SET tcp_user_timeout = 25000");
  return client;
}

/** For a failure at start, when waiting would only hide a wrong address. The URL holds a password, so it is not shown. */
export function cannotUse(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  return new Refusal(
    `Cannot use PostgreSQL (${messageOf(error)}). Check that it is running, and that DATABASE_URL is right.`,
  );
}
