import { KeyvPostgres } from "@keyv/postgres";
import { z } from "zod";
import type { Database } from "../database.ts";
import { FORMAT_KEY, refuseNewerFormat } from "../format.ts";
import { mapTables } from "../tables.ts";
import { postgresCatalog } from "./catalog.ts";
import { type Query, SCHEMA } from "./client.ts";
import { compactPostgres } from "./compact.ts";
import type { Link } from "./link.ts";
import { postgresTextIndex } from "./text-index.ts";

const ROWS_PER_READ = 1000;

/** In `meta` for as long as a copy from SQLite is unfinished. */
export const COPYING_KEY = "copying";

export async function hasTable(query: Query, table: string): Promise<boolean> {
  return (await query("SELECT WHERE to_regclass($1) IS NOT NULL", [table])).length > 0;
}

export async function checkFormat(query: Query): Promise<void> {
  if (!(await hasTable(query, `${SCHEMA}.meta`))) return;
  const rows = await query(`SELECT (value::json->>'value')::int AS format FROM ${SCHEMA}.meta WHERE key = $1`, [
    FORMAT_KEY,
  ]);
  const [row] = z.array(z.object({ format: z.number() })).parse(rows);
  if (row) refuseNewerFormat(row.format, "The database at DATABASE_URL");
}

export function openDatabase(link: Link): Promise<Database> {
  // The adapter has no option for a connection of ours, and a pool of its own would get around the fence.
  class LinkedAdapter extends KeyvPostgres {}
  // It also alters each table at every start, for layouts older than Bobbin's. That would queue behind a running
  // pg_dump, and every other process's queries behind it.
  const query: Query = async (sql, values) => (sql.startsWith("ALTER TABLE") ? [] : link.query(sql, values));
  Object.assign(LinkedAdapter.prototype, { connect: async () => query });

  return link.settingUp(async () => {
    await checkFormat(link.query);
    const adapters = mapTables((table) => new LinkedAdapter({ schema: SCHEMA, table, iterationLimit: ROWS_PER_READ }));
    // Each read waits for its table to be made, and fails if that failed.
    await Promise.all(Object.values(adapters).map((adapter) => adapter.get(FORMAT_KEY)));
    return {
      adapters,
      catalog: postgresCatalog(link.query),
      textIndex: postgresTextIndex(link.query),
      compact: () => compactPostgres(link.url),
      close: () => link.close(),
    };
  });
}
