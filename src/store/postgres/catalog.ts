import { z } from "zod";
import { type CatalogDriver, type CatalogTable, columnsOf, MARKS, sourcesOf } from "../catalog/schema.ts";
import { type Query, SCHEMA } from "./client.ts";
import { LOCK_CLASS, SET_UP_LOCK } from "./seats.ts";

/** Sorts by bytes, as SQLite does, so that an index finds a prefix. */
const TYPES = { text: 'text COLLATE "C"', bigint: "bigint" };
const LIST_PARTS = `
  SELECT relname || COALESCE('/' || tgname, '') AS part FROM pg_class LEFT JOIN pg_trigger ON tgrelid = pg_class.oid
  WHERE relnamespace = '${SCHEMA}'::regnamespace AND relkind = 'r'`;
const partRows = z.array(z.object({ part: z.string() }));

function creation(tables: CatalogTable[], version: string): string[] {
  return [
    `CREATE TABLE ${SCHEMA}.${MARKS} (source text, id ${TYPES.text}, stamp text, PRIMARY KEY (source, id))`,
    `CREATE FUNCTION ${SCHEMA}.catalog_mark() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      INSERT INTO ${SCHEMA}.${MARKS} VALUES (TG_TABLE_NAME, COALESCE(NEW.key, OLD.key), txid_current())
      ON CONFLICT (source, id) DO UPDATE SET stamp = excluded.stamp;
      RETURN NULL;
    END $$`,
    ...tables.flatMap((table) => [
      `CREATE TABLE ${SCHEMA}.${table.name} (${columnsOf(table).map(([name, type]) => `${name} ${TYPES[type]}`)})`,
      ...["id", ...table.indexes].map((columns) => `CREATE INDEX ON ${SCHEMA}.${table.name} (${columns})`),
    ]),
    ...sourcesOf(tables).flatMap((source) => [
      `CREATE TRIGGER "catalog_${version}" AFTER INSERT OR UPDATE OR DELETE ON ${SCHEMA}."${source}"
        FOR EACH ROW EXECUTE FUNCTION ${SCHEMA}.catalog_mark()`,
      `INSERT INTO ${SCHEMA}.${MARKS} SELECT '${source}', key, txid_current() FROM ${SCHEMA}."${source}"`,
    ]),
  ];
}

export function postgresCatalog(query: Query): CatalogDriver {
  const listParts = async (): Promise<string[]> => partRows.parse(await query(LIST_PARTS)).map(({ part }) => part);
  const namesOf = (tables: CatalogTable[]): string[] => [MARKS, ...tables.map(({ name }) => name)];

  return {
    prefix: `${SCHEMA}.`,
    select(sql, values) {
      let position = 0;
      return query(
        sql.replaceAll("?", () => `$${++position}`),
        values,
      );
    },

    async isInstalled(tables, version) {
      const present = await listParts();
      const triggers = sourcesOf(tables).map((source) => `${source}/catalog_${version}`);
      return [...namesOf(tables), ...triggers].every((part) => present.includes(part));
    },

    async install(tables, version) {
      const old = new Set([...namesOf(tables), ...(await listParts()).filter((part) => part.startsWith("catalog_"))]);
      const statements = [
        `SELECT pg_advisory_xact_lock(${LOCK_CLASS}, ${SET_UP_LOCK})`,
        `DROP FUNCTION IF EXISTS ${SCHEMA}.catalog_mark CASCADE`,
        `DROP TABLE IF EXISTS ${[...old].map((name) => `${SCHEMA}.${name}`)}`,
        ...creation(tables, version),
      ];
      // The statements of one query are one transaction.
      await query(statements.join(";\n"));
    },

    // Several processes may do this at once. Only the one that clears a mark writes its rows, so none writes old ones.
    async replaceRows(source, marks, rows) {
      const isCleared = "id IN (SELECT id FROM cleared)";
      const steps = [...rows.keys()].map(
        ({ name }, at) => `
          old_${at} AS (DELETE FROM ${SCHEMA}.${name} WHERE id = ANY (ARRAY(SELECT id FROM cleared))),
          new_${at} AS (INSERT INTO ${SCHEMA}.${name}
            SELECT * FROM json_populate_recordset(NULL::${SCHEMA}.${name}, $${at + 4}) WHERE ${isCleared})`,
      );
      const cleared = `DELETE FROM ${SCHEMA}.${MARKS}
        WHERE source = $1 AND id = ANY ($2) AND (id, stamp) IN (SELECT * FROM unnest($2::text[], $3::text[])) RETURNING id`;
      await query(`WITH cleared AS (${cleared}), ${steps} SELECT`, [
        source,
        marks.map(({ id }) => id),
        marks.map(({ stamp }) => stamp),
        ...[...rows.values()].map((fresh) => JSON.stringify(fresh)),
      ]);
    },
  };
}
