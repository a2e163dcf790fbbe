import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { databaseFileIn, openSqlite } from "../../src/store/sqlite.ts";
import { createTables } from "../../src/store/tables.ts";
import { Transcript } from "../../src/store/transcript.ts";
import { startBot } from "../support/bot.ts";
import { searchContract, titlesIn } from "./contract.ts";

searchContract(startBot);

async function whileStopped(bot, work) {
  await bot.stop();
  const database = await openSqlite(bot.dataDir);
  const tables = createTables(database, { attempt: (_, operation) => operation(), reportDamage: expect.unreachable });
  return work(tables, database.adapters.meta.query).finally(database.close);
}

test("a transcript too long for one step is found from its first word to its last", async () => {
  const bot = await startBot();
  await bot.spawned("aardvark", { label: "Long" });
  await whileStopped(bot, async ({ sessions, entries }) => {
    const [{ key }] = await sessions.values();
    const answer = (_, n) => ({ kind: "assistant", parts: [{ type: "text", text: `${"word ".repeat(800)}n${n}` }] });
    await (await Transcript.load(entries, key)).appendAll(Array.from({ length: 120 }, answer));
  });
  await bot.start();
  for (const query of ["aardvark", "n50", "n55", "n119", "word"])
    expect(titlesIn(await bot.run(bot.general, "search", { query }))).toEqual(["Long"]);
});

test.each(["text_passages", "text_terms_data"])("a damaged page of %s loses nothing", async (name) => {
  const bot = await startBot({ expectErrors: true });
  await bot.spawned("aardvark", { label: "Kept" });
  await bot.run(bot.general, "search", { query: "aardvark" });
  const [{ rootpage }] = await whileStopped(bot, (_, sql) =>
    sql("SELECT rootpage FROM sqlite_schema WHERE name = ?", name),
  );
  const file = databaseFileIn(bot.dataDir);
  writeFileSync(file, readFileSync(file).fill(0xff, (rootpage - 1) * 4096, rootpage * 4096));
  await bot.start();
  expect(titlesIn(await bot.run(bot.general, "search", { query: "aardvark" }))).toEqual(["Kept"]);
  expect(bot.errors()).toEqual([expect.stringContaining("The search index had a damaged page")]);
});
