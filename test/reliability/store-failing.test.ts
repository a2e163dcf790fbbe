import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { DAY, MINUTE } from "../../src/base/clock.ts";
import { databaseFileIn, openSqlite } from "../../src/store/sqlite.ts";
import { eventually, startBot } from "../support/bot.ts";
import { echoed, hurrying, letTimePass, startWatched } from "./helpers.ts";
import { openWatched } from "./store.ts";

/** SQLite itself then answers any write that needs a new page with SQLITE_FULL. */
const limitPages = (bot, pages) => bot.database.sql(`PRAGMA max_page_count = ${pages}`);
const NEEDS_A_PAGE = "語".repeat(1900);

test("a full disk is loud, takes no command, and loses nothing, with or without a crash", async () => {
  const bot = await startWatched({ script: ({ prompt }) => `echo: ${/\w+$/.exec(prompt)}`, expectErrors: true });
  const thread = await bot.spawned("task");
  for (const [index, recover] of [() => limitPages(bot, 1_000_000), () => bot.restart()].entries()) {
    await bot.idle();
    await bot.database.sql("VACUUM");
    await limitPages(bot, 1);
    const asked = bot.model.requests.length;
    bot.owner.say(thread, `${NEEDS_A_PAGE} full${index}`);
    await bot.shows(thread, /cannot use its database.*disk is full.*freed disk space/, index + 1);
    expect(await bot.run(bot.general, "subagents spawn", { task: "refused" })).toContain("That was not done.");
    expect(bot.model.requests).toHaveLength(asked);
    await recover();
    await bot.shows(thread, `echo: full${index}`);
  }
  expect(echoed(bot, thread)).toEqual(["task", "full0", "full1"]);
  expect(bot.discord.threads()).toHaveLength(1);
  expect(bot.errors()).toEqual(Array(2).fill(expect.stringMatching(/A database write failed.*disk is full/s)));
});

test("the cause of a failed write reaches the thread once, also while Discord is failing", async () => {
  const bot = await startWatched({ expectErrors: true });
  const thread = await bot.spawned("task");
  await bot.database.sql("CREATE TRIGGER broken BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'bad sector'); END");
  const faults = [{ status: 503 }, "lose-response"];
  const isAlarm = ({ body }) => body?.content?.includes("bad sector");
  bot.discord.intercept((request) => (isAlarm(request) ? faults.shift() : undefined));
  bot.owner.say(thread, "next");
  await hurrying(bot, () => bot.discord.requests.filter(isAlarm).length === 3, 200);
  expect(bot.texts(thread).filter((text) => /cannot use its database.*bad sector/.test(text))).toHaveLength(1);
  await bot.database.sql("DROP TRIGGER broken");
  await bot.shows(thread, "echo: next");
});

test("when every write fails once, before or after it took effect, nothing is lost or repeated", async () => {
  let writes = 0;
  let isFailing = false;
  const around = async (apply) => {
    const fate = isFailing ? ++writes % 4 : 0;
    if (fate === 1) throw new Error("I/O error");
    const result = await apply();
    if (fate === 3) throw new Error("I/O error");
    return result;
  };
  const bot = await startWatched({ around, expectErrors: true });
  const thread = await bot.spawned("task");
  isFailing = true;
  for (const text of ["one", "two", "three"]) bot.owner.say(thread, text);
  await hurrying(bot, async () => echoed(bot, thread).includes("three") && !(await bot.database.hasOpenWork()), 200);
  isFailing = false;
  expect(writes).toBeGreaterThan(20);
  expect(echoed(bot, thread)).toEqual(["task", "one", "two", "three"]);
});

test("a newer, a damaged and a foreign database are each refused untouched, and a backup restores the bot", async () => {
  const bot = await startWatched();
  const file = databaseFileIn(bot.dataDir);
  const replaceWith = (bytes) => {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(`${file}${suffix}`, { force: true });
    writeFileSync(file, bytes);
  };
  const thread = await bot.spawned("task");
  await bot.idle();
  await bot.database.sql(`VACUUM INTO '${file}.backup'`);
  await bot.stop();
  const sound = readFileSync(file);
  const database = await openSqlite(bot.dataDir);
  await database.adapters.meta.set("format", JSON.stringify({ value: 99 }));
  await database.close();

  for (const [bytes, refusal] of [
    [readFileSync(file), /format 99, from a newer Bobbin.*Upgrade/],
    [Buffer.from(sound).fill(0xff, sound.length - 3 * 4096), /Cannot open.*restore a backup/],
    [sound.subarray(0, sound.length / 2), /Cannot open.*restore a backup/],
    [Buffer.from("This is no database. ".repeat(500)), /Cannot open.*restore a backup/],
  ]) {
    replaceWith(bytes);
    await expect(bot.start()).rejects.toThrow(refusal);
    await bot.stop();
    expect(readFileSync(file).equals(bytes)).toBe(true);
  }

  replaceWith(readFileSync(`${file}.backup`));
  bot.owner.say(thread, "restored");
  await bot.start();
  await bot.shows(thread, "echo: restored");
  expect(echoed(bot, thread)).toEqual(["task", "restored"]);
});

test("every write is synced to the disk", async () => {
  const { folder } = await startBot({ start: false });
  const { adapters, close } = await openSqlite(folder);
  onTestFinished(close);
  const FULL = 2;
  expect(await adapters.meta.query("PRAGMA synchronous")).toEqual([{ synchronous: FULL }]);
});

test("a month later, only the sessions and their transcripts are left", async () => {
  const bot = await startWatched();
  const thread = await bot.spawned("task");
  bot.owner.say(thread, "with a file", { files: [{ name: "notes.txt", data: "notes" }] });
  await bot.shows(thread, "with a file");
  await bot.idle();
  const passing = ["seen", "slots", "lastSent", "tasks", "blobs"];
  const rows = (tables) => Promise.all(tables.map(bot.database.rowsIn));
  expect(await rows(passing)).not.toContain(0);
  const kept = await rows(["sessions", "entries"]);
  await bot.run(thread, "unfocus");

  letTimePass(31 * DAY);
  bot.clock.advance(MINUTE);
  await eventually(async () => (await rows(passing)).every((count) => count === 0));
  expect(await rows(["sessions", "entries"])).toEqual(kept);
});

test("a backup whose watermarks were deleted does not answer again what came after it", async () => {
  const bot = await startWatched();
  const file = databaseFileIn(bot.dataDir);
  const thread = await bot.spawned("task");
  await bot.idle();
  await bot.database.sql(`VACUUM INTO '${file}.backup'`);
  bot.owner.say(thread, "after the backup");
  await bot.shows(thread, "echo: after the backup");
  await bot.idle();
  await bot.stop();

  renameSync(`${file}.backup`, file);
  const restored = await openWatched(bot.dataDir);
  await restored.sql("DELETE FROM watermarks");
  await restored.close();
  letTimePass(MINUTE);
  await bot.start();
  bot.owner.say(thread, "restored");
  await bot.shows(thread, "echo: restored");
  expect(echoed(bot, thread)).toEqual(["task", "after the backup", "restored"]);
});
