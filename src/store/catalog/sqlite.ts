import type { KeyvSqlite } from "@keyv/sqlite";
import { z } from "zod";
import { isSetAside } from "../sqlite-rebuild.ts";
import { commitTogether, replaceTables, type Statement } from "../sqlite-transaction.ts";
import { type CatalogDriver, type CatalogTable, columnsOf, MARKS, sourcesOf } from "./schema.ts";

const EVENTS = { INSERT: "new", UPDATE: "new", DELETE: "old" };
const LIST_PARTS =
  "SELECT type, name, tbl_name AS owner FROM sqlite_schema WHERE type IN ('table', 'trigger') AND name GLOB 'catalog_*'";
const partRows = z.array(z.object({ type: z.string(), name: z.string(), owner: z.string() }));

const triggerName = (source: string, event: string, version: string): string => `catalog_${source}_${event}_${version}`;

/** A table that is set aside keeps its indexes, so `generation` gives the new ones other names. */
function creation(tables: CatalogTable[], version: string, generation: number): string[] {
  return [
    `CREATE TABLE ${MARKS} (source text, id text, stamp text, PRIMARY KEY (source, id)) WITHOUT ROWID`,
    ...tables.flatMap((table) => [
      `CREATE TABLE ${table.name} (${columnsOf(table).map((column) => column.join(" "))})`,
      ...["id", ...table.indexes].map(
        (columns, at) => `CREATE INDEX ${table.name}_${at}_${generation} ON ${table.name} (${columns})`,
      ),
    ]),
    ...sourcesOf(tables).flatMap((source) => [
      ...Object.entries(EVENTS).map(
        ([event, row]) => `CREATE TRIGGER "${triggerName(source, event, version)}" AFTER ${event} ON ${source} BEGIN
          INSERT INTO ${MARKS} VALUES ('${source}', ${row}.key, random())
          ON CONFLICT (source, id) DO UPDATE SET stamp = excluded.stamp;
        END`,
      ),
      `INSERT OR IGNORE INTO ${MARKS} SELECT '${source}', key, random() FROM ${source}`,
    ]),
  ];
}

export function sqliteCatalog(connection: KeyvSqlite): CatalogDriver {
  const listParts = async (): Promise<z.output<typeof partRows>> =>
    partRows.parse(await connection.query(LIST_PARTS)).filter(({ name }) => !isSetAside(name));

  return {
    prefix: "",
    select: (sql, values) => connection.query(sql, ...values),

    async isInstalled(tables, version) {
      const present = (await listParts()).map(({ owner, name }) => `${owner}/${name}`);
      const triggers = sourcesOf(tables).flatMap((source) =>
        Object.keys(EVENTS).map((event) => `${source}/${triggerName(source, event, version)}`),
      );
      const names = [MARKS, ...tables.map(({ name }) => name)].map((name) => `${name}/${name}`);
      return [...names, ...triggers].every((part) => present.includes(part));
    },

    async install(tables, version) {
      const parts = await listParts();
      const named = (wanted: string): string[] => parts.flatMap(({ type, name }) => (type === wanted ? name : []));
      const old = { tables: named("table"), triggers: named("trigger") };
      await replaceTables(connection, old, creation(tables, version, Date.now()));
    },

    replaceRows(source, marks, rows) {
      const marked = JSON.stringify(marks);
      const replacing = [...rows].flatMap(([table, fresh]): Statement[] => [
        [`DELETE FROM ${table.name} WHERE id IN (SELECT value ->> 'id' FROM json_each(?))`, marked],
        [
          `INSERT INTO ${table.name} SELECT ${columnsOf(table).map(([name]) => `value ->> '${name}'`)} FROM json_each(?)`,
          JSON.stringify(fresh),
        ],
      ]);
      const clearing = `DELETE FROM ${MARKS} WHERE (source, id, stamp) IN
        (SELECT ?, value ->> 'id', value ->> 'stamp' FROM json_each(?))`;
      return commitTogether(connection, [...replacing, [clearing, source, marked]]);
    },
  };
}
