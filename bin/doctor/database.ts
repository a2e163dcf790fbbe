import { count, megabytes, quote } from "../../src/base/text.ts";
import type { Settings } from "../../src/config/settings.ts";
import { inspectSqlite } from "../../src/store/sqlite-inspect.ts";
import { canWriteIn } from "../writable.ts";
import { type Findings, fail, ok, warn } from "./finding.ts";

export async function* checkDatabase({ env, dataDir }: Settings, usesDataDir: boolean): Findings {
  if (usesDataDir && !canWriteIn(dataDir)) {
    return yield fail(`Cannot write in ${dataDir}. Set BOBBIN_DATA_DIR to a folder that Bobbin may write.`);
  }
  if (env.DATABASE_URL) return yield* checkPostgres(env.DATABASE_URL);
  const found = inspectSqlite(dataDir);
  if (!found) return yield ok(`There is none yet. The first start creates it in ${dataDir}.`);
  yield ok(`${found.file} (${megabytes(found.bytes)}) passes SQLite's full integrity check.`);
}

async function* checkPostgres(url: string): Findings {
  const { inspectPostgres } = await import("../../src/transport/postgres/inspect.ts");
  const { botIsRunning, workers } = await inspectPostgres(url);
  yield ok(`PostgreSQL answers. The bot is ${botIsRunning ? "running" : "not running"}.`);
  if (workers.length === 0)
    yield warn("No worker has joined yet, so no session can run. Start one with `bobbin worker`.");
  for (const { name, running, sessionsBusy, mailWaiting } of workers) {
    const load = `${count(sessionsBusy, "session")} busy, ${count(mailWaiting, "message")} waiting`;
    yield running
      ? ok(`The worker ${quote(name)} is running: ${load}.`)
      : warn(
          `The worker ${quote(name)} is away: ${load}. Start \`bobbin worker\` under that name, on its data folder.`,
        );
  }
}
