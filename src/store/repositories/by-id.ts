import type { Table } from "../table.ts";

/** The repository of a table whose records are stored under their `id`, and need no query. */
export function byId<Value extends { id: string }>(table: Table<Value>) {
  return {
    list: (): Promise<Value[]> => table.values(),
    find: (id: string): Promise<Value | undefined> => table.get(id),
    save: (record: Value): Promise<void> => table.set(record.id, record),
    remove: (...ids: string[]): Promise<void> => table.delete(...ids),
  };
}
