import { z } from "zod";
import type { RecordTypes, TableName } from "./schema.ts";
import { SHAPES } from "./shapes.ts";
import { DAMAGED, envelopeOf } from "./table.ts";

const ROWS_PER_READ = 1000;
const storedRows = z.array(z.object({ key: z.string(), value: z.unknown() }));

/** Reads a database beside a running Bobbin: it takes no lock or seat, and writes nothing. */
export interface StoreReader {
  /** The rows whose keys follow `after`, in the order of the keys. A table that is not there yet has none. */
  rowsAfter(table: TableName, after: string, limit: number): Promise<unknown[]>;
  close(): Promise<void>;
}

export async function* readTable<Name extends TableName>(
  reader: StoreReader,
  table: Name,
): AsyncGenerator<RecordTypes[Name] | typeof DAMAGED> {
  for await (const [, value] of readRows(reader, table)) yield value;
}

export async function* readRows<Name extends TableName>(
  reader: StoreReader,
  table: Name,
): AsyncGenerator<[key: string, value: RecordTypes[Name] | typeof DAMAGED]> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows = storedRows.parse(await reader.rowsAfter(table, after, ROWS_PER_READ));
    for (const row of rows) {
      const value = envelopeOf(row.value)?.value;
      yield [row.key, SHAPES[table].safeParse(value).success ? (value as RecordTypes[Name]) : DAMAGED];
    }
    after = rows[ROWS_PER_READ - 1]?.key;
  }
}
