import type { KeyvStorageAdapter } from "keyv";
import { unlessDamaged } from "./failures.ts";
import { type RecordTypes, TABLE_NAMES, type TableName } from "./schema.ts";
import { SHAPES } from "./shapes.ts";
import { keyvTable, type Supervisor, type Table } from "./table.ts";

export type Tables = { [Name in TableName]: Table<RecordTypes[Name]> };

export interface Adapter extends KeyvStorageAdapter {
  clearExpired(): Promise<void>;
}

/** One SQL table for each namespace, so that reading the open work never scans the history. */
export interface KeyvDatabase {
  adapters: Record<TableName, Adapter>;
  /** Moves a table's rows off its damaged pages, and gives the name under which the old table is kept. */
  rebuild?(table: TableName): Promise<string>;
  close(): Promise<void>;
}

export function mapTables<T>(make: (name: TableName) => T): Record<TableName, T> {
  return Object.fromEntries(TABLE_NAMES.map((name) => [name, make(name)])) as Record<TableName, T>;
}

export function createTables({ adapters, rebuild }: KeyvDatabase, supervisor: Supervisor): Tables {
  return mapTables((name) =>
    keyvTable(
      { name, adapter: adapters[name], shape: SHAPES[name], rebuild: rebuild && (() => rebuild(name)) },
      supervisor,
    ),
  ) as Tables;
}

export async function pruneTables({ adapters }: KeyvDatabase, { attempt, reportDamage }: Supervisor): Promise<void> {
  for (const [name, adapter] of Object.entries(adapters)) {
    const isPruned = await unlessDamaged(attempt("write", () => adapter.clearExpired()).then(() => true));
    if (!isPruned) reportDamage(`The table ${name} has a damaged page, so its expired rows stay.`);
  }
}
