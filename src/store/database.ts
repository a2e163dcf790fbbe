import type { CatalogDriver } from "./catalog/schema.ts";
import type { KeyvDatabase } from "./tables.ts";

/** An open SQLite or PostgreSQL database. */
export interface Database extends KeyvDatabase {
  catalog: CatalogDriver;
}
