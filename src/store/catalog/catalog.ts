import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { idFrom } from "../../base/ids.ts";
import { KeyedMutex } from "../../base/keyed-mutex.ts";
import type { Database } from "../database.ts";
import { isDamage, unlessDamaged } from "../failures.ts";
import type { TableName } from "../schema.ts";
import type { Supervisor } from "../table.ts";
import type { Tables } from "../tables.ts";
import { type CatalogTable, MARKS, type Mark, type Row, sourcesOf, type Value } from "./schema.ts";
import { CATALOG_TABLES, ROWS_VERSION } from "./tables.ts";

const RECORDS_PER_STEP = 1000;
/** PostgreSQL limits the size of an index's entry. */
const LONGEST_TEXT = 500;
const VERSION = idFrom(JSON.stringify([ROWS_VERSION, CATALOG_TABLES]));

const markRows = z.array(z.object({ id: z.string(), stamp: z.string() }));
const foundRows = z.array(z.object({ found: z.string() }));

/** Each gives the SQL that stands for its argument. Call them in the statement's order. */
interface QueryParts {
  table(name: string): string;
  value(value: Value): string;
}

/** PostgreSQL also refuses NUL and half a surrogate pair. */
function storable(value: Value): Value {
  if (typeof value === "number") return Math.trunc(value);
  return value.slice(0, LONGEST_TEXT).replace(/[\0\p{Cs}]/gu, "\ufffd");
}

/**
 * SQL tables for whatever is listed or searched. A write only marks its record, and a query first derives the rows of
 * the marked ones. So a query sees every write before it, of any process, and a turn pays no commit for that.
 */
export class Catalog {
  readonly #database: Database;
  readonly #tables: Tables;
  readonly #supervisor: Supervisor;
  readonly #updates = new KeyedMutex();

  constructor(database: Database, tables: Tables, supervisor: Supervisor) {
    this.#database = database;
    this.#tables = tables;
    this.#supervisor = supervisor;
  }

  /** Gives whether it was missing, in whole or in part, or was another version's. */
  async installIfMissing(): Promise<boolean> {
    const { catalog: driver, rebuild } = this.#database;
    if (await driver.isInstalled(CATALOG_TABLES, VERSION)) return false;
    for (const source of sourcesOf(CATALOG_TABLES)) {
      const keys = await unlessDamaged(driver.select(`SELECT count(key) FROM ${driver.prefix}"${source}"`, []));
      if (keys || !rebuild) continue;
      const kept = await rebuild(source);
      this.#supervisor.reportDamage(`The table ${source} had a damaged page. The old one is kept as ${kept}.`);
    }
    await driver.install(CATALOG_TABLES, VERSION);
    return true;
  }

  /** Derives the rows of all marked records now, so that the next query need not. */
  async update(): Promise<void> {
    for (const source of sourcesOf(CATALOG_TABLES)) await this.#repairing(() => this.#update(source));
  }

  /** One text column of a table. `clauses` is the SQL that follows WHERE. */
  select(table: string, column: string, clauses: string, ...values: Value[]): Promise<string[]> {
    const sql = `SELECT ${column} AS found FROM ${this.#database.catalog.prefix}${table} WHERE ${clauses}`;
    return this.#run([table], sql, values);
  }

  /** One statement over several tables, which gives a text column named `found`. */
  query(write: (parts: QueryParts) => string): Promise<string[]> {
    const tables: string[] = [];
    const values: Value[] = [];
    const sql = write({
      table: (name) => {
        tables.push(name);
        return `${this.#database.catalog.prefix}${name}`;
      },
      value: (value) => {
        values.push(value);
        return "?";
      },
    });
    return this.#run(tables, sql, values);
  }

  #run(tables: string[], sql: string, values: Value[]): Promise<string[]> {
    const { catalog: driver } = this.#database;
    const sources = sourcesOf(tables.flatMap((table) => CATALOG_TABLES.filter(({ name }) => name === table)));
    return this.#repairing(async () => {
      for (const source of sources) await this.#update(source);
      const rows = await this.#supervisor.attempt("read", () => driver.select(sql, values.map(storable)));
      return foundRows.parse(rows).map(({ found }) => found);
    });
  }

  async #repairing<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!isDamage(error)) throw error;
      await this.#supervisor.attempt("write", () => this.#database.catalog.install(CATALOG_TABLES, VERSION));
      this.#supervisor.reportDamage("The catalog had a damaged page, and was rebuilt from the records.");
      return work();
    }
  }

  #update(source: TableName): Promise<void> {
    const { catalog: driver } = this.#database;
    const { attempt } = this.#supervisor;
    const next = `SELECT id, stamp FROM ${driver.prefix}${MARKS} WHERE source = ? ORDER BY id LIMIT ${RECORDS_PER_STEP}`;
    return this.#updates.run(source, async () => {
      for (;;) {
        const marks = markRows.parse(await attempt("read", () => driver.select(next, [source])));
        if (marks.length === 0) return;
        const rows = await this.#rowsOf(source, marks);
        await attempt("write", () => driver.replaceRows(source, marks, rows));
        if (marks.length < RECORDS_PER_STEP) return;
        await setImmediate();
      }
    });
  }

  async #rowsOf(source: TableName, marks: Mark[]): Promise<Map<CatalogTable, Row[]>> {
    const records = await this.#tables[source].getMany(marks.map(({ id }) => id));
    const byTable = new Map<CatalogTable, Row[]>();
    for (const table of CATALOG_TABLES.filter((each) => each.source === source)) {
      const rows: Row[] = [];
      for (const [index, { id }] of marks.entries()) {
        const record = records[index];
        for (const row of record === undefined ? [] : await table.rowsOf(record, this.#tables)) {
          rows.push({ id, ...Object.fromEntries(Object.entries(row).map(([name, value]) => [name, storable(value)])) });
        }
      }
      byTable.set(table, rows);
    }
    return byTable;
  }
}
