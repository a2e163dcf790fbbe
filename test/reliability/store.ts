import { isUnfinished } from "../../src/domain/task.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { mapTables } from "../../src/store/tables.ts";

const WRITES = ["set", "setMany", "delete", "deleteMany"];
const OPEN_WORK = ["mail", "spawns", "runs", "questions", "outbox", "races"];

/** Real SQLite, with every write going through `around(apply, table, method)`. */
export async function openWatched(dataDir, around = (apply) => apply()) {
  const database = await openSqlite(dataDir);
  const { adapters } = database;
  mapTables((table) => {
    for (const method of WRITES) {
      const write = adapters[table][method].bind(adapters[table]);
      adapters[table][method] = (...input) => around(() => write(...input), table, method);
    }
  });
  const sql = (statement) => adapters.meta.query(statement);
  // These tests cut no power, and would spend half of their time waiting for the disk.
  await sql("/* no rows */ PRAGMA synchronous = OFF");
  const rowsIn = async (table) => (await sql(`SELECT count(*) AS count FROM ${table}`))[0].count;
  async function hasOpenWork() {
    const tasks = (await sql("SELECT value FROM taskRecords")).map(({ value }) => JSON.parse(value).value);
    if (tasks.some(isUnfinished)) return true;
    return (await sql(OPEN_WORK.map((table) => `SELECT key FROM ${table}`).join(" UNION "))).length > 0;
  }
  return { ...database, sql, rowsIn, hasOpenWork };
}
