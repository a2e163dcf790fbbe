import { z } from "zod";
import { Refusal } from "../../base/errors.ts";
import { DISCORD_ADDRESS, LOCAL_WORKER } from "../../domain/addresses.ts";
import type { Database } from "../database.ts";
import { TABLE_NAMES, type TableName } from "../schema.ts";
import { envelopeOf, UNSUPERVISED } from "../table.ts";
import { createTables } from "../tables.ts";
import { cannotUse, SCHEMA } from "./client.ts";
import { COPYING_KEY, openDatabase } from "./database.ts";
import { Link } from "./link.ts";
import { readSeats } from "./seats.ts";

const BATCH_ROWS = 500;
const BATCH_CHARS = 8_000_000;
/** What is in these was written by people and models, and names no worker. */
const VERBATIM: TableName[] = ["entries", "blobs"];
/** A key in these ends with a worker's name. */
const KEYED_BY_WORKER: TableName[] = ["workers", "spending", "directory"];

/** A damaged row is copied as it is. */
const envelope = z.object({ expires: z.number().nullish() }).catch({});

/** Copies every record, and gives the sessions to `worker`. The source is only read. Returns the rows of each table. */
export async function copyIntoPostgres(source: Database, url: string, worker: string): Promise<Map<TableName, number>> {
  const link = new Link(url, DISCORD_ADDRESS);
  try {
    const target = await openDatabase(link);
    const { meta } = createTables(target, UNSUPERVISED);
    if ((await readSeats(link.query)).some(({ live }) => live)) {
      throw new Refusal("A worker is running on this DATABASE_URL. Stop it, then copy again.");
    }
    const isUsed = (await link.query(`SELECT FROM ${SCHEMA}.sessions LIMIT 1`)).length > 0;
    if (isUsed && !(await meta.get(COPYING_KEY))) {
      throw new Refusal(
        "The database at DATABASE_URL already holds sessions, so nothing was copied. Use an empty database.",
      );
    }
    await meta.set(COPYING_KEY, 1);
    const counts = new Map<TableName, number>();
    for (const table of TABLE_NAMES) {
      // An unfinished copy may have left records that have been settled since.
      if (table !== "meta") await link.query(`TRUNCATE ${SCHEMA}."${table}"`);
      counts.set(table, await copyTable(source, target, table, worker));
    }
    await meta.delete(COPYING_KEY);
    return counts;
  } catch (error) {
    throw cannotUse(error);
  } finally {
    await link.close();
  }
}

async function copyTable(source: Database, target: Database, table: TableName, worker: string): Promise<number> {
  const [from, to] = [source.adapters[table], target.adapters[table]];
  let batch: { key: string; value: string; expires?: number }[] = [];
  let chars = 0;
  let copied = 0;
  const flush = async (): Promise<void> => {
    const results = (await to.setMany?.(batch)) ?? [];
    if (results.filter(Boolean).length !== batch.length) throw new Error(`it did not take the table ${table}`);
    copied += batch.length;
    [batch, chars] = [[], 0];
  };
  // Without a listener, the adapter's iterator would end early and silently.
  from.on?.("error", (error: Error) => {
    throw new Refusal(`The SQLite database could not be read (${error.message}). Run \`bobbin doctor --deep\`.`);
  });

  for await (const pair of from.iterator?.() ?? []) {
    const [key, stored] = z.tuple([z.string(), z.string()]).parse(pair);
    const value = VERBATIM.includes(table)
      ? stored
      : stored.replaceAll(`"worker":"${LOCAL_WORKER}"`, `"worker":"${worker}"`);
    const renamed = KEYED_BY_WORKER.includes(table) ? key.replace(new RegExp(`(?<=^|/)${LOCAL_WORKER}$`), worker) : key;
    batch.push({ key: renamed, value, expires: envelope.parse(envelopeOf(stored)).expires ?? undefined });
    chars += value.length;
    if (batch.length >= BATCH_ROWS || chars >= BATCH_CHARS) await flush();
  }
  await flush();
  return copied;
}
