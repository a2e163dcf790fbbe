import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { LOCAL_WORKER } from "../../src/domain/addresses.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { localBackend } from "../../src/transport/local.ts";
import { backendContract } from "./contract.ts";

backendContract(async () => {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-test-"));
  const backend = await localBackend(await openSqlite(folder), systemClock, pino({ level: "silent" }));
  onTestFinished(async () => {
    await backend.close();
    rmSync(folder, { recursive: true });
  });
  return { front: backend, back: backend, worker: LOCAL_WORKER };
});
