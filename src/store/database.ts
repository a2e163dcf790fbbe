import type { CatalogDriver } from "./catalog/schema.ts";
import type { KeyvDatabase } from "./tables.ts";
import type { TextIndexDriver } from "./text-index/driver.ts";

/** An open SQLite or PostgreSQL database. */
export interface Database extends KeyvDatabase {
  catalog: CatalogDriver;
  textIndex: TextIndexDriver;
}
