import { accessSync, constants, existsSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { z } from "zod";
import { messageOf, Refusal } from "../../src/base/errors.ts";
import { quote } from "../../src/base/text.ts";
import { FORMAT_KEY, refuseNewerFormat } from "../../src/store/format.ts";
import { databaseFileIn, refuseEmptied } from "../../src/store/sqlite.ts";
import { isSetAside } from "../../src/store/sqlite-rebuild.ts";

/** What Node's own driver and better-sqlite3 have in common. Keyv cannot open a database without writing to it. */
interface Connection {
  prepare(sql: string): { all(...parameters: string[]): Record<string, unknown>[] };
  close(): void;
}
type Driver = new (file: string, options: object) => Connection;

const storedFormat = z.object({ value: z.int() });

/** Undefined where there is no database yet. Refuses one that Bobbin could not use, and changes nothing. */
export function inspectSqlite(dataDir: string): { file: string; bytes: number } | undefined {
  const open = loadDriver();
  const file = databaseFileIn(dataDir);
  if (!existsSync(file)) return undefined;
  refuseEmptied(file);
  try {
    accessSync(file, constants.R_OK | constants.W_OK);
  } catch {
    throw new Refusal(`This user may not write ${file}. Give the data folder to the bot's user, with \`chown -R\`.`);
  }
  let connection: Connection | undefined;
  try {
    // On closing, a writer would fold an existing log into the database, and a reader would leave a new one behind.
    connection = open(file, existsSync(`${file}-wal`));
    verify(connection, file);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `${file} is damaged: ${quote(messageOf(error))}. Stop Bobbin, and restore a backup or move it away.`,
    );
  } finally {
    connection?.close();
  }
  return { file, bytes: statSync(file).size };
}

function verify(connection: Connection, file: string): void {
  const first = (sql: string, ...parameters: string[]): unknown =>
    Object.values(connection.prepare(sql).all(...parameters)[0] ?? {})[0];
  first("PRAGMA busy_timeout = 5000");
  const listed = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  const tables = listed.map(({ name }) => String(name));
  // A table that was rebuilt has left its damaged pages behind, where nothing reads them.
  const inUse = ["sqlite_schema", ...tables.filter((table) => !isSetAside(table))];
  for (const scope of tables.some(isSetAside) ? inUse : ["1"]) {
    const verdict = first(`PRAGMA integrity_check(${scope})`);
    if (verdict !== "ok") throw new Error(String(verdict));
  }
  if (!first("SELECT name FROM sqlite_schema WHERE name = 'meta'")) return;
  const format = first("SELECT value FROM meta WHERE key = ?", FORMAT_KEY);
  if (format) refuseNewerFormat(storedFormat.parse(JSON.parse(String(format))).value, file);
}

/** The driver that the bot would use. */
function loadDriver(): (file: string, readOnly: boolean) => Connection {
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
    const fix =
      "Use Node 22.13 or later, which needs none, or allow its install script and run `npm rebuild better-sqlite3`.";
    throw new Refusal(`The SQLite driver better-sqlite3 is not built for this Node. ${fix}`, { cause });
  }
}
