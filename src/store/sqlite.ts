import { chmodSync, existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KeyvSqlite } from "@keyv/sqlite";
import { z } from "zod";
import { messageOf, Refusal } from "../base/errors.ts";
import { sqliteCatalog } from "./catalog/sqlite.ts";
import type { Database } from "./database.ts";
import { isDiskFull } from "./failures.ts";
import { FORMAT_KEY, refuseNewerFormat } from "./format.ts";
import { TABLE_NAMES } from "./schema.ts";
import { loadDriver, NO_DRIVER, reusingStatements } from "./sqlite-driver.ts";
import { rebuildTable } from "./sqlite-rebuild.ts";
import { compactSqlite, shredSqlite } from "./sqlite-shred.ts";
import { mapTables } from "./tables.ts";
import { sqliteTextIndex } from "./text-index/sqlite.ts";

const BUSY_TIMEOUT_MS = 1000;
const ROWS_PER_READ = 1000;
const TRIAL_BYTES = 65_536;

export const databaseFileIn = (dataDir: string): string => join(dataDir, "bobbin.db");
/** There while the database is being made, which is the only time that it may be empty. */
const creationMarkOf = (file: string): string => `${file}-creating`;

/** SQLite would take it for a new database, and delete the log beside it. */
export function refuseEmptied(file: string): void {
  if (statSync(file, { throwIfNoEntry: false })?.size !== 0 || existsSync(creationMarkOf(file))) return;
  throw new Refusal(
    `${file} is empty (0 bytes): what it held is gone. Restore a backup, or delete the file to start afresh.`,
  );
}

/** SQLite reports some writes to a full disk as a mere I/O error, or as a file that it cannot open: hence the trial. */
function refuseFullDisk(dataDir: string, error: unknown): void {
  if (isDiskFull(error) || isDiskFull(trialWriteIn(dataDir))) {
    throw new Refusal(`The disk is full. Free some space for ${dataDir}, then start again.`);
  }
}

/** Returns the error, if it fails. */
function trialWriteIn(dataDir: string): unknown {
  const trial = join(dataDir, "bobbin.trial");
  try {
    return writeFileSync(trial, Buffer.alloc(TRIAL_BYTES));
  } catch (error) {
    return error;
  } finally {
    if (existsSync(trial)) rmSync(trial);
  }
}

export function createDataDir(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    chmodSync(dataDir, 0o700);
  } catch (error) {
    refuseFullDisk(dataDir, error);
    throw new Refusal(
      `Cannot use ${dataDir} (${messageOf(error)}). Set BOBBIN_DATA_DIR to a folder that Bobbin may write.`,
    );
  }
}

/** The system drops SQLite's file lock with its process, so a killed bot can be started again at once. */
export async function lockDataDir(dataDir: string): Promise<() => Promise<void>> {
  const lock = new KeyvSqlite({ uri: `sqlite://${join(dataDir, "bobbin.lock")}`, busyTimeout: 100 });
  try {
    await lock.query("BEGIN EXCLUSIVE");
  } catch (error) {
    const cause = messageOf(error);
    if (/bindings file|NODE_MODULE_VERSION|No SQLite driver/.test(cause)) throw new Refusal(NO_DRIVER);
    refuseFullDisk(dataDir, error);
    throw new Refusal(
      /locked|busy/i.test(cause)
        ? `Another Bobbin is running on ${dataDir}. Stop it, or give this one its own BOBBIN_DATA_DIR.`
        : `Cannot lock ${dataDir} (${cause}). Check that BOBBIN_DATA_DIR can be written.`,
    );
  }
  return () => lock.disconnect();
}

/** Refuses a database that is newer, or damaged outside its history, before anything is written to it. */
export async function openSqlite(dataDir: string): Promise<Database> {
  const file = databaseFileIn(dataDir);
  refuseEmptied(file);
  let opened: Pick<KeyvSqlite, "close"> | undefined;
  try {
    if (!existsSync(file)) writeFileSync(creationMarkOf(file), "");
    const connection = reusingStatements(loadDriver()(file, false));
    opened = connection;
    await connection.query(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    const driver = { name: "custom" as const, connect: async () => connection };
    const first = new KeyvSqlite({ uri: `sqlite://${file}`, table: "meta", driver });
    await first.ready;
    const stored = z
      .string()
      .optional()
      .parse(await first.get(FORMAT_KEY));
    if (stored) refuseNewerFormat(z.object({ value: z.int() }).parse(JSON.parse(stored)).value, file);
    await checkIntegrity(first);
    await first.query("PRAGMA journal_mode = WAL");
    // better-sqlite3 defaults to NORMAL under WAL, which a power cut can roll back. The adapter expects rows from
    // a statement that starts with PRAGMA, and this one gives none: hence the SQL comment.
    await first.query("/* no rows */ PRAGMA synchronous = FULL");
    await first.query("PRAGMA secure_delete = ON");

    // Each adapter creates its table and its index if need be. Together, that is one sync and not dozens.
    await first.query("BEGIN");
    const adapters = mapTables((table) => new KeyvSqlite({ table, driver, iterationLimit: ROWS_PER_READ }));
    await Promise.all(Object.values(adapters).map((adapter) => adapter.ready));
    await first.query("COMMIT");
    rmSync(creationMarkOf(file), { force: true });
    const create = (table: string): Promise<void> => new KeyvSqlite({ table, driver }).ready;
    return {
      adapters,
      catalog: sqliteCatalog(first),
      textIndex: sqliteTextIndex(first),
      rebuild: (table) => rebuildTable(first, table, create),
      shred: () => shredSqlite(first),
      compact: () => compactSqlite(first),
      close: first.close,
    };
  } catch (error) {
    await Promise.allSettled([opened?.close()]);
    if (error instanceof Refusal) throw error;
    refuseFullDisk(dataDir, error);
    throw new Refusal(
      `Cannot open ${file} (${messageOf(error)}). If it is damaged, restore a backup or move it away; Bobbin has not changed it.`,
    );
  }
}

const rows = z.array(z.record(z.string(), z.unknown()));

/** History grows without bound, and reading it all would slow every start. Its damage is dealt with when it is met. */
const HISTORY_TABLES = ["sessions", "entries", "blobs", "seen", "slots", "tasks", "audit", "copies", "deleted"];

async function checkIntegrity(database: KeyvSqlite): Promise<void> {
  const column = async (sql: string): Promise<unknown[]> =>
    rows.parse(await database.query(sql)).flatMap(Object.values);
  const present = await column("SELECT name FROM sqlite_schema WHERE type = 'table'");
  const tables = TABLE_NAMES.filter((table) => present.includes(table) && !HISTORY_TABLES.includes(table));
  // The check of the schema covers the list of free pages.
  for (const scope of ["sqlite_schema", ...tables]) {
    const [verdict] = await column(`PRAGMA quick_check(${scope})`);
    if (verdict !== "ok") throw new Error(`it is damaged: ${String(verdict).replaceAll("\n", " ")}`);
  }
}
