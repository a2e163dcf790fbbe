import { setImmediate } from "node:timers/promises";
import type { KeyvSqlite } from "@keyv/sqlite";
import { z } from "zod";
import { unlessDamaged } from "./failures.ts";
import { commitTogether } from "./sqlite-transaction.ts";

const ROWS_PER_STEP = 500;
const listing = z.array(z.object({ key: z.coerce.string(), id: z.number() }));

/** A full-text table takes its helper tables along, each with a suffix. */
export const isSetAside = (table: string): boolean => /_damaged_\d+(_[a-z]+)?$/.test(table);

/**
 * A damaged page also stops the writes that would land on it, whichever session they are for. So what can be read moves
 * to a new table, where each row that cannot leaves a damaged row in its place. Returns the old table's new name.
 */
export async function rebuildTable(
  connection: KeyvSqlite,
  table: string,
  create: (table: string) => Promise<void>,
): Promise<string> {
  const { query } = connection;
  const earlier = await query("SELECT name FROM sqlite_schema WHERE name GLOB ?", `${table}_damaged_*`);
  const [fresh, kept] = [`${table}_rebuilt_${earlier.length + 1}`, `${table}_damaged_${earlier.length + 1}`];
  await query(`DROP TABLE IF EXISTS ${fresh}`);
  await create(fresh);

  async function copy(rows: z.output<typeof listing>): Promise<void> {
    const ids = rows.map(({ id }) => id).join();
    const columns = "key, value, '', expires";
    if (
      await unlessDamaged(
        query(`INSERT OR IGNORE INTO ${fresh} SELECT ${columns} FROM ${table} WHERE rowid IN (${ids})`),
      )
    )
      return;
    if (rows.length === 1) {
      await query(`INSERT OR IGNORE INTO ${fresh} (key, value) VALUES (?, 'damaged')`, rows[0]?.key);
      return;
    }
    await copy(rows.slice(0, rows.length >> 1));
    await copy(rows.slice(rows.length >> 1));
  }

  /** By `key` it reads only the index, by `id` only the table. Returns whether it got to the other end. */
  async function walk(column: "key" | "id", order: "ASC" | "DESC"): Promise<boolean> {
    let last: (string | number)[] = [];
    for (let limit = ROWS_PER_STEP; limit > 0; ) {
      await setImmediate();
      const beyond = last.length > 0 ? `WHERE ${column} ${order === "ASC" ? ">" : "<"} ?` : "";
      const from = column === "id" ? `${table} NOT INDEXED` : table;
      const sql = `SELECT key, rowid AS id FROM ${from} ${beyond} ORDER BY ${column} ${order} LIMIT ${limit}`;
      const found = await unlessDamaged(query(sql, ...last));
      if (!found) {
        limit >>= 1;
        continue;
      }
      const rows = listing.parse(found);
      if (rows.length > 0) await copy(rows);
      if (rows.length < limit) return true;
      last = rows.slice(-1).map((row) => row[column]);
    }
    return false;
  }

  if (!(await walk("key", "ASC")) && !(await walk("id", "ASC"))) {
    await walk("key", "DESC");
    await walk("id", "DESC");
  }

  await commitTogether(connection, [
    [`ALTER TABLE ${table} RENAME TO ${kept}`],
    [`ALTER TABLE ${fresh} RENAME TO ${table}`],
  ]);
  return kept;
}
