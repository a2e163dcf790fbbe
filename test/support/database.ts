import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { databaseFileIn, openSqlite } from "../../src/store/sqlite.ts";
import { openStore } from "../../src/store/store.ts";
import { UNSUPERVISED } from "../../src/store/table.ts";

let emptyDatabase: Promise<Buffer> | undefined;

/** The file that a first start makes. */
async function makeEmptyDatabase() {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-empty-"));
  try {
    const database = await openSqlite(folder);
    await openStore(database, UNSUPERVISED).finally(database.close);
    return readFileSync(databaseFileIn(folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * Real SQLite. A new database is a copy, as making the tables is a tenth of a short test. Writes are not synced: no
 * test cuts the power, and each would spend much of its time waiting for the disk.
 */
export async function openTestDatabase(dataDir) {
  if (!readdirSync(dataDir).some((name) => name.startsWith("bobbin.db"))) {
    emptyDatabase ??= makeEmptyDatabase();
    writeFileSync(databaseFileIn(dataDir), await emptyDatabase);
  }
  const database = await openSqlite(dataDir);
  await database.adapters.meta.query("/* no rows */ PRAGMA synchronous = OFF");
  return database;
}
