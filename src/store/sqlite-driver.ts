import { createRequire } from "node:module";
import type { KeyvSqlite } from "@keyv/sqlite";
import { Refusal } from "../base/errors.ts";

export const NO_DRIVER =
  "The SQLite driver better-sqlite3 is not built for this Node. Use Node 22.13 or later, which needs none, or allow its install script and run `npm rebuild better-sqlite3`.";

const STATEMENTS_KEPT = 200;
/** A statement with more is a batch, whose length seldom repeats. */
const MOST_PARAMETERS = 16;
/** Keyv's rule for the statements that give rows. */
const GIVES_ROWS = /^\s*(SELECT|PRAGMA)|\bRETURNING\b/i;

interface Prepared {
  all(...parameters: unknown[]): Record<string, unknown>[];
  run(...parameters: unknown[]): unknown;
}

/** What Node's own driver and better-sqlite3 have in common. */
export interface Connection {
  prepare(sql: string): Prepared;
  close(): void;
}
type Driver = new (file: string, options: object) => Connection;

/** Node's own driver if it has one, else better-sqlite3. */
export function loadDriver(): (file: string, readOnly: boolean) => Connection {
  const builtIn: { DatabaseSync?: Driver } = process.getBuiltinModule("node:sqlite") ?? {};
  const { DatabaseSync } = builtIn;
  if (DatabaseSync) return (file, readOnly) => new DatabaseSync(file, { readOnly });
  try {
    const BetterSqlite: Driver = createRequire(createRequire(import.meta.url).resolve("@keyv/sqlite"))(
      "better-sqlite3",
    );
    new BetterSqlite(":memory:", {}).close();
    return (file, readonly) => new BetterSqlite(file, { readonly });
  } catch (cause) {
    throw new Refusal(NO_DRIVER, { cause });
  }
}

/**
 * A connection for Keyv's adapters. Their own would compile each statement anew, which takes longer than running it.
 * A kept statement cannot go stale: SQLite compiles it again when the schema has changed.
 */
export function reusingStatements(connection: Connection): Pick<KeyvSqlite, "query" | "close"> {
  const kept = new Map<string, Prepared>();

  function prepare(sql: string, parameterCount: number): Prepared {
    const known = kept.get(sql);
    if (known) return known;
    const statement = connection.prepare(sql);
    // One without parameters is rare, or a PRAGMA, which may act only while it is compiled.
    if (parameterCount === 0 || parameterCount > MOST_PARAMETERS) return statement;
    if (kept.size >= STATEMENTS_KEPT) kept.clear();
    kept.set(sql, statement);
    return statement;
  }

  return {
    async query(sql, ...parameters) {
      const statement = prepare(sql, parameters.length);
      if (GIVES_ROWS.test(sql)) return statement.all(...parameters);
      statement.run(...parameters);
      return [];
    },
    close: async () => connection.close(),
  };
}
