import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { copySqlite } from "../../src/store/sqlite-copy.ts";
import { openStore } from "../../src/store/store.ts";
import { UNSUPERVISED } from "../../src/store/table.ts";
import { eventually, startBot } from "../support/bot.ts";
import { deleteHere, filesWith, tablesWith } from "./helpers.ts";

// The full-text index stores a word without the start that it shares with the one before.
const [PASSWORD, TAIL] = ["zq7hunter2xylophone", "hunter2xylophone"];

/** A session that was told the password in three ways, its fork, and that one's fork. */
async function forkedTwice(bot) {
  const source = await bot.spawned(`the password is ${PASSWORD}`);
  bot.owner.say(source, `${"padding ".repeat(200)} again ${PASSWORD}`);
  await bot.shows(source, `again ${PASSWORD}`);
  await bot.run(bot.general, "subagents send", { target: `the password is ${PASSWORD}`, message: `sent ${PASSWORD}` });
  await bot.shows(source, /echo: sent .*\n-# /);
  const fork = await bot.spawned("walrus", { label: "Fork" }, { at: source });
  const second = await bot.spawned("badger", { label: "Second" }, { at: fork });
  expect(bot.model.requests.at(-1).raw).toContain(PASSWORD);
  return { source, fork, second };
}

async function expectForgotten(bot, thread, own) {
  bot.owner.say(thread, "go on");
  await bot.shows(thread, "echo: go on");
  expect(bot.model.requests.at(-1).raw).toContain(own);
  expect(bot.model.requests.at(-1).raw).not.toContain(PASSWORD);
}

test("what a deleted session was told is in no fork, search, audit line, database file or later backup", async () => {
  const bot = await startBot();
  const { source, fork, second } = await forkedTwice(bot);
  const search = (query) => bot.run(bot.general, "search", { query });
  expect(await search(PASSWORD)).toContain("**Fork**");

  expect(await deleteHere(bot.owner, source)).toBe("Deleted.");
  expect(await tablesWith(bot, PASSWORD)).toEqual([]);
  expect(filesWith(bot, TAIL)).toEqual([]);
  expect(await search(PASSWORD)).toContain("No session");
  expect(await search("walrus")).toContain("**Fork**");
  expect(await bot.run(bot.general, "audit")).toMatch(/pressed `Delete`.*\/subagents send/s);
  await expectForgotten(bot, fork, "walrus");
  await expectForgotten(bot, second, "badger");

  const backup = { dataDir: join(bot.folder, "backup") };
  mkdirSync(backup.dataDir);
  copySqlite(bot.dataDir, backup.dataDir);
  expect([filesWith(backup, "walrus"), filesWith(backup, TAIL)]).toEqual([["bobbin.db"], []]);
});

test("a session's name leaves the audit trail of the places and people that it has left", async () => {
  const bot = await startBot();
  const ann = bot.discord.addPerson("ann");
  await bot.run(bot.general, "access add", { who: ann.id });
  await bot.spawned(PASSWORD);
  await ann.command(bot.general, "subagents kill", { target: PASSWORD });
  const hideout = bot.discord.addThread({ parentId: bot.general, private: true });
  await bot.run(hideout, "focus", { target: PASSWORD });

  expect(await deleteHere(bot.owner, hideout)).toBe("Deleted.");
  expect(await tablesWith(bot, PASSWORD)).toEqual([]);
  expect((await ann.command(bot.general, "audit")).content).toContain("/subagents kill");
});

test("a fork also loses an undo's repeat of what it inherited, and its summaries", async () => {
  const { folder } = await startBot({ start: false });
  const database = await openSqlite(folder);
  const { store } = await openStore(database, UNSUPERVISED);
  const said = (text) => ({ kind: "assistant", parts: [{ type: "text", text }] });
  const fork = { key: "fork", firstEntry: 0 };
  const undo = { kind: "cut", keepFrom: 2, repeats: 2 };
  const summary = { kind: "cut", keepFrom: 5, summary: PASSWORD };
  await (await store.sessions.transcriptOf(fork)).append(
    said(PASSWORD),
    said("own"),
    undo,
    said(PASSWORD),
    said("own"),
    summary,
  );

  await store.copies.erase({ key: "fork", sources: ["source"], entries: 1 });
  const erased = { kind: "erased" };
  const rest = [
    said("own"),
    undo,
    erased,
    said("own"),
    { ...summary, summary: expect.stringContaining("was deleted") },
  ];
  expect((await store.sessions.transcriptOf(fork)).from(0)).toEqual([erased, ...rest]);
  await database.close();
});

test("an upgrade finds the forks of format 2, and clears what its deletions left in the file", async () => {
  const bot = await startBot();
  const { source, fork } = await forkedTwice(bot);
  await bot.stop();
  const database = await openSqlite(bot.dataDir);
  const { query } = database.adapters.meta;
  await query("PRAGMA secure_delete = OFF");
  await query("INSERT INTO blobs (key, value) VALUES ('old', ?)", "left behind ".repeat(100_000));
  for (const table of ["blobs", "copies"]) await query(`DELETE FROM ${table}`);
  await query(`UPDATE meta SET value = '{"value":2}' WHERE key = 'format'`);
  await database.close();

  await bot.start();
  expect(filesWith(bot, "left behind")).toEqual(["bobbin.db"]);
  expect(await deleteHere(bot.owner, source)).toBe("Deleted.");
  await expectForgotten(bot, fork, "walrus");
  bot.clock.advance(DAY);
  await eventually(() => filesWith(bot, "left behind").length === 0);
  expect(filesWith(bot, TAIL)).toEqual([]);
});
