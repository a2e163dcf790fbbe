import { z } from "zod";
import { DISCORD_ADDRESS } from "../../domain/addresses.ts";
import { cannotUse, openClient, QUEUE_SCHEMA, type Query, SCHEMA } from "../../store/postgres/client.ts";
import { checkFormat, hasTable } from "../../store/postgres/database.ts";
import { readSeats, SEATS, workerOf } from "../../store/postgres/seats.ts";
import { queueOf } from "./mailbox.ts";

export interface WorkerLoad {
  name: string;
  running: boolean;
  sessionsBusy: number;
  mailWaiting: number;
}

/** The JSON is searched as text, since PostgreSQL's own parser refuses some characters that mail can hold. */
const LOAD = `
  WITH held AS (
    SELECT substring(value FROM '"sessionKey":"([^"]+)"') AS session FROM ${SCHEMA}.mail WHERE strpos(value, $1) > 0
    UNION ALL
    SELECT NULL FROM ${QUEUE_SCHEMA}.job WHERE name = $2 AND state < 'completed'
  )
  SELECT count(DISTINCT session)::int AS "sessionsBusy", count(*)::int AS "mailWaiting" FROM held`;
const load = z.tuple([z.object({ sessionsBusy: z.number(), mailWaiting: z.number() })]);

/** Who is running on a database, for `bobbin doctor`. It changes nothing. */
export async function inspectPostgres(url: string): Promise<{ botIsRunning: boolean; workers: WorkerLoad[] }> {
  try {
    // A connection that breaks fails the query that is under way, which is all that matters here.
    const client = await openClient(url, () => undefined);
    try {
      return await inspect(async (sql, values) => (await client.query(sql, values)).rows);
    } finally {
      await client.end();
    }
  } catch (error) {
    throw cannotUse(error);
  }
}

async function inspect(query: Query): Promise<{ botIsRunning: boolean; workers: WorkerLoad[] }> {
  await checkFormat(query);
  const isSetUp = (await hasTable(query, SEATS)) && (await hasTable(query, `${QUEUE_SCHEMA}.job`));
  const seats = isSetUp ? await readSeats(query) : [];
  const workers: WorkerLoad[] = [];
  for (const seat of seats) {
    const name = workerOf(seat);
    if (name === undefined) continue;
    const [counts] = load.parse(await query(LOAD, [`"worker":${JSON.stringify(name)}`, queueOf(name)]));
    workers.push({ name, running: seat.live, ...counts });
  }
  return { botIsRunning: seats.some(({ address, live }) => address === DISCORD_ADDRESS && live), workers };
}
