import { readFileSync, writeFileSync } from "node:fs";
import pg from "pg";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { sessionIdOf } from "../../src/domain/session-keys.ts";
import { Transcript } from "../../src/store/transcript.ts";
import { postgresBackend } from "../../src/transport/postgres/backend.ts";
import { postgres } from "./server.ts";

const briefing = { kind: "briefing", text: "x".repeat(1000) };

async function open(url) {
  const backend = await postgresBackend({
    url,
    clock: systemClock,
    log: pino({ level: "silent" }),
    onLost: expect.unreachable,
  });
  onTestFinished(() => backend.close());
  return backend;
}

async function sql(url, statement) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

async function withTwoTranscripts() {
  const url = await postgres.addDatabase();
  const backend = await open(url);
  for (const key of ["sound", "hurt"]) {
    await (await Transcript.load(backend.tables.entries, key)).appendAll(Array(10).fill(briefing));
  }
  return { url, backend };
}

async function expectContained({ tables, health }) {
  const hurt = await Transcript.load(tables.entries, "hurt");
  expect([hurt.length, hurt.isDamagedFrom(0)]).toEqual([10, true]);
  await hurt.append(briefing);
  expect((await Transcript.load(tables.entries, "hurt", 10)).from(0)).toEqual([briefing]);
  expect((await Transcript.load(tables.entries, "sound")).from(0)).toHaveLength(10);
  expect(health.trouble).toBeUndefined();
}

test("a row that is no JSON is damage, and no outage", async () => {
  const { url, backend } = await withTwoTranscripts();
  await sql(url, `UPDATE bobbin.entries SET value = '{' WHERE key = '${sessionIdOf("hurt")}/9'`);
  await expectContained(backend);
});

test("an unreadable last page neither passes for the end of a transcript nor stops new entries", async () => {
  const { url, backend } = await withTwoTranscripts();
  await backend.close();
  const [{ file }] = await sql(
    url,
    "SELECT current_setting('data_directory') || '/' || pg_relation_filepath('bobbin.entries') AS file",
  );
  await sql(url, "CHECKPOINT");
  await postgres.kill();
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill(0xff, bytes.length - 8192));
  await postgres.start();
  await expectContained(await open(url));
  expect(await sql(url, "SELECT FROM pg_tables WHERE tablename = 'entries_damaged_1'")).toHaveLength(1);
});
