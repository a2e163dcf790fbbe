import type { Settings } from "../src/config/settings.ts";
import type { StoreReader } from "../src/store/reader.ts";

export async function openReader({ env, dataDir }: Settings): Promise<StoreReader> {
  return env.DATABASE_URL
    ? (await import("../src/store/postgres/reader.ts")).openPostgresReader(env.DATABASE_URL)
    : (await import("../src/store/sqlite-reader.ts")).openSqliteReader(dataDir);
}
