import { setImmediate } from "node:timers/promises";
import type { KeyvSqlite } from "@keyv/sqlite";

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
