import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { bobbinIn } from "../backup/cli.ts";
import { startForgeShop } from "./shop.ts";

const backUp = async (bot) => expect(await bobbinIn(bot, ["backup", "saved.tgz"])).toMatch(/^0 /);

async function loseAndRestore(bot) {
  await bot.stop();
  rmSync(bot.dataDir, { recursive: true });
  bot.dataDir += "-elsewhere";
  bot.env.BOBBIN_DATA_DIR = bot.dataDir;
  expect(await bobbinIn(bot, ["restore", "saved.tgz"])).toMatch(/^0 /);
  await bot.start();
}

test("what was answered or pushed after the backup is not done again, and following goes on", async () => {
  const shop = await startForgeShop("github", { forge: { autoPush: true } });
  const { bot, forge, prompts } = shop;
  const thread = await shop.opened();
  await backUp(bot);
  forge.comment("maintainer", "[[edit cart.txt better]]");
  forge.comment("stranger", "Hello");
  await shop.shows(thread, "By `autoPush`");
  await shop.card(thread, "Merge", "Pull request");
  const pushed = await shop.head();

  await loseAndRestore(bot);
  await shop.shows(thread, "restored from a backup, so this may have been dealt with");
  await shop.polls(2);
  expect([prompts.length, await shop.head(), shop.count(thread, "Held back")]).toEqual([2, pushed, 1]);
  forge.comment("maintainer", "[[edit tax.txt more]]");
  await shop.shows(thread, "By `autoPush`", 2);
  expect([await shop.onBranch("cart.txt"), await shop.onBranch("tax.txt")]).toEqual(["better", "more"]);
});

test("a pull request that was opened after the backup is taken up, and not opened again", async () => {
  const shop = await startForgeShop("github");
  const { bot, forge, prompts } = shop;
  const thread = await shop.task();
  await backUp(bot);
  await shop.tap(thread, "Open PR", "Mend the total");
  await shop.shows(thread, "**Opened**");
  forge.comment("maintainer", "Why?");
  await shop.shows(thread, "Done.", 2);
  await shop.card(thread, "Merge", "Pull request");
  const pushed = await shop.head();

  await loseAndRestore(bot);
  await bot.run(thread, "ship", { how: "pr", message: "In other words" });
  await shop.shows(thread, "may have been dealt with");
  expect([forge.pulls().length, await shop.head(), prompts.length]).toEqual([1, pushed, 2]);
});
