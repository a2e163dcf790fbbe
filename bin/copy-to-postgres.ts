import { existsSync } from "node:fs";
import { Refusal } from "../src/base/errors.ts";
import { count } from "../src/base/text.ts";
import { environmentSchema } from "../src/config/environment.ts";
import type { Settings } from "../src/config/settings.ts";
import { copyIntoPostgres } from "../src/store/postgres/copy.ts";
import { databaseFileIn, lockDataDir, openSqlite } from "../src/store/sqlite.ts";

export async function copyToPostgres({ env, dataDir }: Settings, workerName: string): Promise<void> {
  const file = databaseFileIn(dataDir);
  const worker = environmentSchema.shape.BOBBIN_WORKER.safeParse(workerName.trim());
  if (!worker.success) throw new Refusal(`--worker ${worker.error.issues[0]?.message}.`);
  if (!env.DATABASE_URL) throw new Refusal("Set DATABASE_URL to the PostgreSQL database that is to get the copy.");
  if (!existsSync(file))
    throw new Refusal(`There is no ${file} to copy. Set BOBBIN_DATA_DIR to the bot's data folder.`);

  const unlock = await lockDataDir(dataDir);
  const source = await openSqlite(dataDir);
  try {
    const rows = await copyIntoPostgres(source, env.DATABASE_URL, worker.data);
    console.log(
      `Copied ${count(rows.get("sessions") ?? 0, "session")} and ${count(rows.get("bindings") ?? 0, "binding")}.`,
    );
    console.log(`They belong to the worker ${worker.data}. On this machine, with this data folder, run:`);
    console.log(`  BOBBIN_WORKER=${worker.data} bobbin worker`);
    console.log("Then run `bobbin start`. The SQLite file stays as it was.");
  } finally {
    await source.close();
    await unlock();
  }
}
