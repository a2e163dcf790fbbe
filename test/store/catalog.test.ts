import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { databaseFileIn, openSqlite } from "../../src/store/sqlite.ts";
import { localBackend } from "../../src/transport/local.ts";
import { catalogContract, named, save, spawned } from "./catalog-contract.ts";

function prepare() {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-catalog-"));
  const opened = [];
  onTestFinished(async () => {
    await opened.at(-1).close();
    rmSync(folder, { recursive: true });
  });
  async function open() {
    opened.push(await localBackend(await openSqlite(folder), systemClock, pino({ level: "silent" })));
    return opened.at(-1);
  }
  async function sql(text) {
    const { adapters, close } = await openSqlite(folder);
    return adapters.meta.query(text.replace("~", "")).finally(close);
  }
  return { open, sql, file: databaseFileIn(folder) };
}

catalogContract(prepare);

test.each(["catalog_names", "catalog_marks", "sqlite_autoindex_sessions_1"])(
  "a damaged page of %s loses no listing",
  async (name) => {
    const { open, sql, file } = prepare();
    const first = await open();
    await save(first, spawned(1));
    await first.prune();
    await first.close();
    const [{ rootpage }] = await sql(`SELECT rootpage FROM sqlite_schema WHERE name = '${name}'`);
    writeFileSync(file, readFileSync(file).fill(0xff, (rootpage - 1) * 4096, rootpage * 4096));
    const second = await open();
    await save(second, spawned(2));
    expect(await named(second, "job")).toEqual(["Job 1", "Job 2"]);
  },
);
