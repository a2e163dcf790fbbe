import { cpSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { sqliteCatalog } from "../../src/store/catalog/sqlite.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { localBackend } from "../../src/transport/local.ts";
import { named, spawned } from "./catalog-contract.ts";

const open = (database) => localBackend(database, systemClock, pino({ level: "silent" }));

test("the upgrade from format 1 survives a kill at every statement", async () => {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-upgrade-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const live = join(folder, "live");
  mkdirSync(live);
  const database = await openSqlite(live);
  const { meta, sessions } = database.adapters;
  await meta.set("format", JSON.stringify({ value: 1 }));
  await sessions.set(sessionIdOf(spawned(1).key), JSON.stringify({ value: { ...spawned(1), execAllowed: true } }));

  // A copy of the open database's files is what a kill at that moment leaves.
  const remains = [];
  function keepRemains() {
    remains.push(join(folder, String(remains.length)));
    cpSync(live, remains.at(-1), { recursive: true });
  }
  function query(...statement) {
    keepRemains();
    return meta.query(...statement);
  }
  keepRemains();
  await (await open({ ...database, catalog: sqliteCatalog({ query }) })).close();

  expect(remains.length).toBeGreaterThan(30);
  for (const dataDir of remains) {
    const reopened = await openSqlite(dataDir);
    const backend = await open(reopened);
    expect(await named(backend, "job")).toEqual(["Job 1"]);
    expect(JSON.parse(await reopened.adapters.meta.get("format")).value).toBe(3);
    expect((await backend.store.sessions.get(spawned(1).key)).grantedTools).toEqual(["exec"]);
    await backend.close();
  }
});
