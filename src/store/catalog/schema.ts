import type { TableName } from "../schema.ts";
import type { Tables } from "../tables.ts";

export type Value = string | number;
export type Row = Record<string, Value>;

/** A SQL table whose rows follow from the records of one Keyv table. Each row also has `id`, the key of its record. */
export interface CatalogTable {
  name: string;
  source: TableName;
  columns: Record<string, "text" | "bigint">;
  /** Each is a list of columns. */
  indexes: string[];
  /** The rows of one record. It is given only records of `source`. */
  rowsOf(record: unknown, tables: Tables): Row[] | Promise<Row[]>;
}

/** Says that a record has changed since its rows were derived. Every write gives it a new stamp. */
export interface Mark {
  id: string;
  stamp: string;
}

/** Triggers write it, in the commit of the record itself. So no crash can come between the two. */
export const MARKS = "catalog_marks";

/** What the catalog needs of SQLite or PostgreSQL. */
export interface CatalogDriver {
  /** Goes before a table's name. */
  prefix: string;
  /** Parameters are written `?`. */
  select(sql: string, values: Value[]): Promise<unknown[]>;
  /** Whether all the tables are there, and each source has the triggers of this version. */
  isInstalled(tables: CatalogTable[], version: string): Promise<boolean>;
  /** In one commit: replaces all tables and triggers, and marks every record. */
  install(tables: CatalogTable[], version: string): Promise<void>;
  /** In one commit: replaces the rows of the marked records, and clears the marks that still have their stamp. */
  replaceRows(source: TableName, marks: Mark[], rows: Map<CatalogTable, Row[]>): Promise<void>;
}

export const sourcesOf = (tables: CatalogTable[]): TableName[] => [...new Set(tables.map(({ source }) => source))];

export const columnsOf = ({ columns }: CatalogTable): [string, "text" | "bigint"][] => [
  ["id", "text"],
  ...Object.entries(columns),
];
