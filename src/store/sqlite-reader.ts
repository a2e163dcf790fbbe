import { existsSync } from "node:fs";
import { z } from "zod";
import { messageOf, Refusal } from "../base/errors.ts";
import { FORMAT_KEY, refuseNewerFormat } from "./format.ts";
import type { StoreReader } from "./reader.ts";
import { databaseFileIn, refuseEmptied } from "./sqlite.ts";
import { type Connection, loadDriver } from "./sqlite-driver.ts";

const storedFormat = z.object({ value: z.int() });

/** The driver that the bot would use. What it gives opens a file for reading, which Keyv cannot do. */
export function loadSqliteDriver(): (file: string) => Connection {
  const open = loadDriver();
  // On closing, a writer would fold an existing log into the database, and a reader would leave a new one behind.
  return (file) => open(file, existsSync(`${file}-wal`));
}

export function loadSqliteWriter(): (file: string) => Connection {
  const open = loadDriver();
  return (file) => open(file, false);
}

/** The first column of the first row. */
export function firstValue(connection: Connection, sql: string, ...parameters: string[]): unknown {
  return Object.values(connection.prepare(sql).all(...parameters)[0] ?? {})[0];
}

const hasTable = (connection: Connection, table: string): boolean =>
  Boolean(firstValue(connection, "SELECT name FROM sqlite_schema WHERE name = ?", table));

export function checkSqliteFormat(connection: Connection, file: string): void {
  const format =
    hasTable(connection, "meta") && firstValue(connection, "SELECT value FROM meta WHERE key = ?", FORMAT_KEY);
  if (format) refuseNewerFormat(storedFormat.parse(JSON.parse(String(format))).value, file);
}

/** Returns a connection, and what explains the failures of its use. */
export function openForReading(dataDir: string): {
  file: string;
  connection: Connection;
  explaining<T>(read: () => T): T;
} {
  const file = databaseFileIn(dataDir);
  if (!existsSync(file)) {
    throw new Refusal(`There is no database at ${file}. Run this in the bot's folder, or set BOBBIN_DATA_DIR.`);
  }
  refuseEmptied(file);
  const explaining = <T>(read: () => T): T => {
    try {
      return read();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Refusal(`Cannot read ${file} (${messageOf(error)}). \`bobbin doctor\` checks it.`);
    }
  };
  return { file, connection: explaining(() => loadSqliteDriver()(file)), explaining };
}

export function openSqliteReader(dataDir: string): StoreReader {
  const { file, connection, explaining } = openForReading(dataDir);
  return {
    rowsAfter: async (table, after, limit) =>
      explaining(() => {
        firstValue(connection, "PRAGMA busy_timeout = 5000");
        checkSqliteFormat(connection, file);
        if (!hasTable(connection, table)) return [];
        return connection
          .prepare(`SELECT key, value FROM ${table} WHERE key > ? ORDER BY key LIMIT ${limit}`)
          .all(after);
      }),
    close: async () => connection.close(),
  };
}
