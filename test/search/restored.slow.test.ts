import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { bobbinIn } from "../backup/cli.ts";
import { deleteHere } from "../deletion/helpers.ts";
import { startBot } from "../support/bot.ts";
import { titlesIn } from "./contract.ts";

test("an index with gaps finds the right sessions after a backup and a restore", async () => {
  const bot = await startBot();
  const found = async (query) => titlesIn(await bot.run(bot.general, "search", { query }));
  const words = ["aardvark", "badger", "walrus"];
  const threads = [];
  for (const [at, word] of words.entries()) threads.push(await bot.spawned(word, { label: `S${at}` }));
  expect(await found("aardvark")).toEqual(["S0"]);
  await deleteHere(bot.owner, threads[0]);

  expect(await bobbinIn(bot, ["backup", "saved.tgz"])).toMatch(/^0 /);
  await bot.stop();
  rmSync(bot.dataDir, { recursive: true });
  expect(await bobbinIn(bot, ["restore", "saved.tgz"])).toMatch(/^0 /);
  await bot.start();

  expect(await Promise.all(words.map(found))).toEqual([[], ["S1"], ["S2"]]);
  await bot.spawned("zebra", { label: "New" });
  expect(await found("zebra")).toEqual(["New"]);
});
