import { setImmediate } from "node:timers/promises";
import type { KeyvSqlite } from "@keyv/sqlite";
import { z } from "zod";
import { unlessDamaged } from "./failures.ts";
import { isSetAside } from "./sqlite-rebuild.ts";
import { mergeTextIndex } from "./text-index/sqlite.ts";

/** `secure_delete` has zeroed the rows. Their words are still in the index's segments, and their pages in the log. */
export async function shredSqlite(connection: KeyvSqlite): Promise<void> {
  await unlessDamaged(mergeTextIndex(connection));
  await runAlone(connection, "PRAGMA wal_checkpoint(TRUNCATE)");
}

/**
 * Moving a row between pages can leave a copy that `secure_delete` misses. Returns the damaged tables, which prevent
 * it.
 */
export async function compactSqlite(connection: KeyvSqlite): Promise<string[]> {
  const tables = await connection.query("SELECT name FROM sqlite_schema WHERE type = 'table'");
  const setAside = z
    .array(z.object({ name: z.string() }))
    .parse(tables)
    .flatMap(({ name }) => (isSetAside(name) ? name : []));
  await shredSqlite(connection);
  if (setAside.length > 0) return setAside;
  await runAlone(connection, "VACUUM");
  await runAlone(connection, "PRAGMA wal_checkpoint(TRUNCATE)");
  return [];
}

/** No transaction is open in a fresh turn of the event loop. */
async function runAlone(connection: KeyvSqlite, sql: string): Promise<void> {
  await setImmediate();
  await connection.query(sql);
}
