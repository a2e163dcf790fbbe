import { accessSync, constants, existsSync, statSync } from "node:fs";
import { messageOf, Refusal } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import { databaseFileIn, refuseEmptied } from "./sqlite.ts";
import type { Connection } from "./sqlite-driver.ts";
import { checkSqliteFormat, firstValue, loadSqliteDriver } from "./sqlite-reader.ts";
import { isSetAside } from "./sqlite-rebuild.ts";

/** Undefined where there is no database yet. Refuses one that Bobbin could not use, and changes nothing. */
export function inspectSqlite(dataDir: string): { file: string; bytes: number } | undefined {
  const open = loadSqliteDriver();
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
    connection = open(file);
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
  firstValue(connection, "PRAGMA busy_timeout = 5000");
  const listed = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  const tables = listed.map(({ name }) => String(name));
  // A table that was rebuilt has left its damaged pages behind, where nothing reads them.
  const inUse = ["sqlite_schema", ...tables.filter((table) => !isSetAside(table))];
  for (const scope of tables.some(isSetAside) ? inUse : ["1"]) {
    const verdict = firstValue(connection, `PRAGMA integrity_check(${scope})`);
    if (verdict !== "ok") throw new Error(String(verdict));
  }
  checkSqliteFormat(connection, file);
}
