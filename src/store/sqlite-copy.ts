import { z } from "zod";
import { TABLE_NAMES } from "./schema.ts";
import { databaseFileIn } from "./sqlite.ts";
import { checkSqliteFormat, firstValue, loadSqliteWriter, openForReading } from "./sqlite-reader.ts";

const parts = z.array(z.object({ name: z.string(), sql: z.string() }));

/**
 * Writes the records as they are at one moment into another folder, while their bot may go on writing. It reads no free
 * page and no table that was set aside as damaged. The catalog and the text index are left out, and are built anew.
 */
export function copySqlite(dataDir: string, folder: string): void {
  const { file, connection: source, explaining } = openForReading(dataDir);
  try {
    explaining(() => {
      firstValue(source, "PRAGMA busy_timeout = 5000");
      checkSqliteFormat(source, file);
      // The reader stays open, so the copy's connection is not the last one, which would fold the log into the file.
      const copy = loadSqliteWriter()(databaseFileIn(folder));
      try {
        firstValue(copy, "PRAGMA busy_timeout = 5000");
        copy.prepare("ATTACH ? AS live").run(file);
        copy.prepare("BEGIN").run();
        const tables = copy.prepare("SELECT name, sql FROM live.sqlite_schema WHERE type = 'table'").all();
        for (const { name, sql } of parts.parse(tables)) {
          if (!TABLE_NAMES.some((each) => each === name)) continue;
          copy.prepare(sql).run();
          copy.prepare(`INSERT INTO main.${name} SELECT * FROM live.${name}`).run();
        }
        copy.prepare("COMMIT").run();
      } finally {
        copy.close();
      }
    });
  } finally {
    source.close();
  }
}
