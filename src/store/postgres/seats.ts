import { z } from "zod";
import { FORMAT_VERSION } from "../format.ts";
import { type Query, SCHEMA } from "./client.ts";

/**
 * A seat is the right to be the Discord process, or the worker of some name. Its holder has an advisory lock, which
 * PostgreSQL drops with the connection, and shows by a heartbeat that it is not frozen.
 */
export const SEATS = `${SCHEMA}.seats`;
/** "bobb", so that no other application's advisory locks collide with these. */
export const LOCK_CLASS = 0x626f6262;
/** Held while tables are made, which two processes cannot safely do at once. No seat has this id. */
export const SET_UP_LOCK = 0;

/** Starts a holder's id, and so tells the processes of this format from older ones. */
export const HOLDER_PREFIX = `f${FORMAT_VERSION}-`;

export const CREATE_SEATS = `
  CREATE SCHEMA IF NOT EXISTS ${SCHEMA};
  CREATE TABLE IF NOT EXISTS ${SEATS} (
    id serial PRIMARY KEY,
    address text NOT NULL UNIQUE,
    holder text,
    pid integer,
    serving boolean NOT NULL DEFAULT false,
    beat_at timestamptz NOT NULL DEFAULT now()
  )`;

// After PostgreSQL has started, those who were there before get a moment to come back. Its recovery can take long, so
// a reader that was cut off too counts from its own return.
const OPEN_SINCE = `
  CASE WHEN $1 THEN (SELECT backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid())
  ELSE pg_postmaster_start_time() END`;

const READ_SEATS = `
  SELECT address, holder, pid, serving AND CASE
      WHEN beat_at < pg_postmaster_start_time() THEN now() - ${OPEN_SINCE} < interval '6 seconds'
      ELSE now() - beat_at < interval '10 seconds' AND EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND classid = ${LOCK_CLASS} AND objid = seats.id AND pg_locks.pid = seats.pid)
    END AS live
  FROM ${SEATS} ORDER BY address`;

const seat = z.object({
  address: z.string(),
  /** Changes when the process does. */
  holder: z.string().nullable(),
  /** Changes when its connection does. */
  pid: z.number().nullable(),
  live: z.boolean(),
});

export type Seat = z.output<typeof seat>;

export async function readSeats(query: Query, wasCutOff = false): Promise<Seat[]> {
  return z.array(seat).parse(await query(READ_SEATS, [wasCutOff]));
}

export function workerOf({ address }: Seat): string | undefined {
  return /^worker\/(.*)$/.exec(address)?.[1];
}
