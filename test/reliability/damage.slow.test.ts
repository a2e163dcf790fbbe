import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { KeyvSqlite } from "@keyv/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { databaseFileIn } from "../../src/store/sqlite.ts";
import { inspectSqlite } from "../../src/store/sqlite-inspect.ts";
import { bobbinIn } from "../backup/cli.ts";
import { startWatched } from "./helpers.ts";

/** Two threads, of which `hurt` has the newest rows. */
async function twoThreads() {
  const bot = await startWatched({ expectErrors: true });
  const sound = await bot.spawned("sound");
  await bot.idle();
  await bot.database.sql(`INSERT INTO entries (key, value) VALUES ('filler/0', '{"value":"${"x".repeat(3900)}"}')`);
  const hurt = await bot.spawned("hurt");
  await bot.idle();
  const [{ key: id }] = await bot.database.sql(`SELECT key FROM bindings WHERE value LIKE '%${hurt}%'`);
  return { bot, sound, hurt, id };
}

async function answers(bot, thread, text) {
  bot.owner.say(thread, text);
  await bot.shows(thread, `echo: ${text}`);
}

async function expectContained({ bot, sound, hurt }) {
  bot.owner.say(hurt, "anybody there");
  await bot.shows(hurt, /is damaged.*\/session reset/);
  await answers(bot, sound, "still fine");
  expect(await bot.run(hurt, "session reset")).toContain("starts afresh");
  await answers(bot, hurt, "again");
  await bot.idle();
  await bot.restart();
  await answers(bot, hurt, "and later");
}

/** Stops the bot, and overwrites the last leaf of a table or an index. */
async function damagePage(bot, name) {
  const [{ pageno }] = await bot.database.sql(
    `SELECT pageno FROM dbstat WHERE name = '${name}' AND pagetype = 'leaf' ORDER BY path DESC LIMIT 1`,
  );
  await bot.stop();
  const file = databaseFileIn(bot.dataDir);
  fs.writeFileSync(file, fs.readFileSync(file).fill(0xff, (pageno - 1) * 4096, pageno * 4096));
}

test.each([
  ["an entry that is no JSON", "UPDATE entries SET value = substr(value, 2) WHERE key = 'ID/0'"],
  ["an entry without its value", `UPDATE entries SET value = replace(value, '"value"', '"valve"') WHERE key = 'ID/1'`],
  ["an entry that lost its shape", `UPDATE entries SET value = replace(value, 'parts', 'ports') WHERE key LIKE 'ID/%'`],
  ["a gap in a transcript", "DELETE FROM entries WHERE key = 'ID/1'"],
  ["a session's damaged record", "UPDATE sessions SET value = substr(value, 2) WHERE key = 'ID'"],
])("%s stops only that session, until it is reset", async (_, sql) => {
  const threads = await twoThreads();
  await threads.bot.database.sql(sql.replace("ID", threads.id));
  await threads.bot.restart();
  await expectContained(threads);
});

test("the page that new entries go to is unreadable, and only its session stops", async () => {
  const threads = await twoThreads();
  const { bot } = threads;
  await damagePage(bot, "entries");
  await bot.start();
  await expectContained(threads);
  expect(bot.errors().join()).toContain("kept as entries_damaged_1");
  await bot.stop();
  expect(inspectSqlite(bot.dataDir).bytes).toBeGreaterThan(0);

  expect(await bobbinIn(bot, ["backup", "saved.tgz"])).toMatch(/^0 Saved the database/);
  expect(await bobbinIn(bot, ["restore", "saved.tgz", "--replace"])).toMatch(/^0 Restored/);
  await bot.start();
  await answers(bot, threads.sound, "restored");
  expect(JSON.stringify(bot.model.requests.at(-1))).toContain("echo: still fine");
  expect(await bot.database.sql("SELECT name FROM sqlite_schema WHERE name GLOB '*_damaged_*'")).toEqual([]);
});

test("a damaged index costs no entry", async () => {
  const { bot, hurt } = await twoThreads();
  await damagePage(bot, "sqlite_autoindex_entries_1");
  await bot.start();
  await answers(bot, hurt, "whole");
  expect(JSON.stringify(bot.model.requests.at(-1))).toContain("echo: hurt");
});

test("damage that a rebuild does not cure is told in the thread, and is no outage", async () => {
  let isDamaged = false;
  const around = (apply, table) =>
    isDamaged && table === "entries" ? Promise.reject(new Error("database disk image is malformed")) : apply();
  const bot = await startWatched({ around, expectErrors: true });
  const thread = await bot.spawned("task");
  await bot.idle();
  isDamaged = true;
  bot.owner.say(thread, "next");
  await bot.shows(thread, /not answered.*`entries`.*is damaged/);
  await bot.idle();
  expect(await bot.run(thread, "session status")).not.toContain("That was not done");
});

test("damaged rows of open work and settings are named, passed over and kept", async () => {
  const { bot, sound, id } = await twoThreads();
  const tables = ["mail", "outbox", "runs", "spawns", "questions", "resting", "schedules", "timers", "watermarks"];
  await bot.database.sql(`UPDATE bindings SET value = replace(value, 'place', 'plaice') WHERE key = '${id}'`);
  for (const table of tables) await bot.database.sql(`INSERT INTO ${table} (key, value) VALUES ('bad', '{"val')`);
  await bot.restart();
  await answers(bot, sound, "online");
  expect(bot.errors().filter((line) => line.includes(`row ${id} of the table bindings`))).toHaveLength(1);
  expect(await bot.database.rowsIn("bindings")).toBe(2);
  for (const table of tables) {
    expect(bot.errors().join()).toContain(`row bad of the table ${table} is damaged`);
    expect(await bot.database.sql(`SELECT key FROM ${table} WHERE key = 'bad'`)).toHaveLength(1);
  }
});

test("a database cut to 0 bytes is refused, until it is deleted", async () => {
  const bot = await startWatched();
  const file = databaseFileIn(bot.dataDir);
  await bot.stop();
  fs.truncateSync(file);
  await expect(bot.start()).rejects.toThrow(/bobbin.db is empty/);
  await bot.stop();
  expect(() => inspectSqlite(bot.dataDir)).toThrow(/is empty/);
  fs.rmSync(file);
  await bot.start();
  await bot.spawned("afresh");
});

test("a first start on a full disk says so, and the empty file that it leaves is no obstacle", async () => {
  const bot = await startWatched({ start: false });
  const connect = KeyvSqlite.prototype.createConnection;
  const full = vi.spyOn(KeyvSqlite.prototype, "createConnection").mockImplementation(async function () {
    const connection = await connect.call(this);
    if (this.db.endsWith(".db")) await connection.query("PRAGMA max_page_count = 1");
    return connection;
  });
  onTestFinished(() => full.mockRestore());
  await expect(bot.start()).rejects.toThrow(/^The disk is full\. Free some space/);
  await bot.stop();
  full.mockRestore();
  expect(fs.statSync(databaseFileIn(bot.dataDir)).size).toBe(0);
  await bot.start();
  await bot.spawned("room again");
});

test("a disk too full for the data folder is named as the cause", async () => {
  const bot = await startWatched({ start: false });
  const full = vi.spyOn(fs, "mkdirSync").mockImplementation(() => {
    throw Object.assign(new Error("ENOSPC: no space left on device, mkdir"), { code: "ENOSPC" });
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    full.mockRestore();
    syncBuiltinESMExports();
  });
  await expect(bot.start()).rejects.toThrow(/^The disk is full/);
});

test("a thread whose binding or waiting message is damaged is told so, once", async () => {
  const { bot, sound, hurt, id } = await twoThreads();
  const mail = JSON.stringify({ value: { text: '"channelId":"1"', place: { channelId: sound } } }).slice(0, -1);
  await bot.database.sql(`INSERT INTO mail (key, value) VALUES ('message/1', '${mail}')`);
  await bot.database.sql(`UPDATE bindings SET value = substr(value, 2) WHERE key = '${id}'`);
  await bot.restart();
  await bot.shows(sound, /is damaged.*send it again/);
  await bot.shows(hurt, /is damaged.*\/focus/);
  await answers(bot, sound, "online");
  await bot.restart();
  await bot.run(hurt, "focus", { target: id.slice(0, 8) });
  await answers(bot, hurt, "back again");
  for (const thread of [sound, hurt]) expect(bot.texts(thread).filter((text) => /damaged/.test(text))).toHaveLength(1);
});
