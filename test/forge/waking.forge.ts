import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { CODING_AGENT, startForgeShop } from "./shop.ts";

test("`autoPush` pushes fixes until `fixAttempts` is used up, and Pass on goes on from there", async () => {
  const shop = await startForgeShop("github", { forge: { autoPush: true }, project: { fixAttempts: 1 } });
  const { bot, prompts } = shop;
  const thread = await shop.opened();
  await shop.fail("cart.txt", "better");
  await shop.shows(thread, "By `autoPush`");
  expect(await shop.onBranch("cart.txt")).toBe("better");

  await shop.fail("cart.txt", "best");
  const held = await shop.shows(thread, "The agent has had its 1 attempt.");
  await shop.polls(2);
  expect(prompts).toHaveLength(2);
  void bot.owner.click(held, "Pass on");
  void bot.owner.click(held, "Pass on");
  await shop.card(thread, "Update PR");
  await shop.polls(2);
  expect([prompts.length, await shop.onBranch("cart.txt")]).toEqual([3, "better"]);
});

test("`autoPush` never pushes CI's own files, or what a person asked for", async () => {
  const shop = await startForgeShop("github", { forge: { autoPush: true } });
  const { bot, forge } = shop;
  const thread = await shop.opened();
  const first = await shop.head();
  await shop.fail(".github/workflows/ci.yml", "on: push");
  await shop.shows(thread, "The fix is not pushed. It changes `.github/workflows/ci.yml`");
  await shop.polls(2);
  expect([await shop.head(), shop.count(thread, "is not pushed.")]).toEqual([first, 1]);
  await shop.tap(thread, "Update PR", "Mend CI");
  await shop.shows(thread, "**Pushed**");

  const second = await shop.head();
  bot.owner.say(thread, "[[edit tax.txt more]]");
  await shop.card(thread, "Update PR", "3 files");
  forge.comment("maintainer", "[[edit new.txt new]]");
  await shop.card(thread, "Update PR", "4 files");
  await shop.polls(2);
  expect(await shop.head()).toBe(second);
});

test("a spent budget stops a fix, and the agent reads the failure with its next message", async () => {
  const shop = await startForgeShop("github");
  const { bot, prompts } = shop;
  const thread = await shop.opened();
  shop.configure({}, { budget: { userDailyUsd: 0.001 } });
  await bot.run(bot.general, "admin reload");
  await shop.fail("cart.txt", "better");
  await shop.shows(thread, "daily budget is spent");
  await shop.polls(2);
  expect([prompts.length, shop.count(thread, "budget is spent")]).toEqual([1, 1]);

  shop.configure();
  await bot.run(bot.general, "admin reload");
  bot.owner.say(thread, "Go on");
  await shop.shows(thread, "Done.", 2);
  expect(JSON.stringify(bot.model.requests.at(-1).messages)).toContain("The job `unit` failed");
});

test("a thread waits days for its review, and a closed session is woken only by a person", async () => {
  const shop = await startForgeShop("github", CODING_AGENT);
  const { bot, forge } = shop;
  const thread = await shop.opened();
  bot.clock.advance(3 * DAY);
  bot.owner.say(thread, "[[say Still here.]]");
  await shop.shows(thread, "Still here.");
  expect(shop.count(thread, "is unbound")).toBe(0);

  await bot.run(thread, "acp close");
  forge.comment("maintainer", "[[edit cart.txt best]]");
  const held = await shop.shows(thread, "The session is closed.");
  await shop.polls(2);
  expect(shop.count(thread, "not pushed")).toBe(0);
  void bot.owner.click(held, "Pass on");
  await shop.tap(thread, "Update PR", "Take the review in");
  await shop.shows(thread, "**Pushed**");
  expect(await shop.onBranch("cart.txt")).toBe("best");
});

test("300 comments are one turn and a few lines, and a restart misses and repeats none", async () => {
  const shop = await startForgeShop("github");
  const { bot, forge, prompts } = shop;
  const thread = await shop.opened();
  await bot.stop();
  const before = bot.posts(thread).length;
  for (let nth = 1; nth <= 150; nth++) {
    forge.comment("maintainer", `Point ${nth}.`);
    forge.comment("stranger", `Noise ${nth}.`);
  }
  await bot.start();
  await shop.shows(thread, "147 more comments from people without write access");
  await shop.shows(thread, "Done.", 2);
  await shop.card(thread, "Merge");
  await bot.restart();
  await shop.polls(2);
  expect(prompts).toHaveLength(2);
  expect(prompts[1].match(/Point \d+/g)).toHaveLength(150);
  expect(JSON.stringify(bot.model.requests)).not.toContain("Noise");
  expect([shop.count(thread, "left 150 comments"), shop.count(thread, "Held back")]).toEqual([1, 3]);
  expect(bot.posts(thread).length - before).toBeLessThanOrEqual(7);
});
