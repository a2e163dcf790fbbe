import { setImmediate } from "node:timers/promises";
import type { KeyvSqlite } from "@keyv/sqlite";
import { isDamage } from "./failures.ts";

export type Statement = [sql: string, ...values: string[]];

export async function commitTogether({ query }: KeyvSqlite, statements: Statement[]): Promise<void> {
  // The driver is synchronous, so from a fresh turn of the event loop no other write can slip into the transaction.
  await setImmediate();
  await query("BEGIN");
  try {
    for (const statement of statements) await query(...statement);
    await query("COMMIT");
  } catch (error) {
    // SQLite may have rolled back already.
    await Promise.allSettled([query("ROLLBACK")]);
    throw error;
  }
}

/** Puts what `creation` makes in the place of derived tables and their triggers, in one transaction. */
export async function replaceTables(
  connection: KeyvSqlite,
  { tables, triggers }: { tables: string[]; triggers: string[] },
  creation: string[],
): Promise<void> {
  const replace = (remove: (table: string) => string): Promise<void> => {
    const removal = [...triggers.map((name) => `DROP TRIGGER "${name}"`), ...tables.map(remove)];
    return commitTogether(
      connection,
      [...removal, ...creation].map((sql) => [sql]),
    );
  };
  try {
    await replace((table) => `DROP TABLE ${table}`);
  } catch (error) {
    if (!isDamage(error)) throw error;
    // SQLite cannot drop a table that has a damaged page.
    const now = Date.now();
    await replace((table) => `ALTER TABLE ${table} RENAME TO ${table}_damaged_${now}`);
  }
}
