import type { CatalogDriver } from "./catalog/schema.ts";
import type { KeyvDatabase } from "./tables.ts";
import type { TextIndexDriver } from "./text-index/driver.ts";

/** An open SQLite or PostgreSQL database. */
export interface Database extends KeyvDatabase {
  catalog: CatalogDriver;
  textIndex: TextIndexDriver;
  /** Clears what deleted rows have left on disk, as far as that is quick. */
  shred?(): Promise<void>;
  /**
   * Rewrites the files, so that nothing is left of deleted rows. Returns the damaged tables that may still hold some.
   */
  compact(): Promise<string[]>;
}
