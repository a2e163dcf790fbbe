import { expect, test } from "vitest";
import { QUIET_MS } from "../../src/tasks/evidence.ts";
import { eventually } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

test("a receipt gets its proof late, `autoPush` holds a warned fix, and both taps ask first", async () => {
  const project = { tests: ["tax.txt"], check: "cmp cart.txt tax.txt || ! grep -q new cart.txt" };
  const shop = await startForgeShop("github", { forge: { autoPush: true }, project });
  const { bot } = shop;
  const thread = await shop.opened("[[edit cart.txt right]]");
  expect((await shop.pull()).body).toContain("**Tests:** No test files changed");
  await shop.fail("tax.txt", "new");
  await shop.card(thread, "Update PR", "Not yet checked without its edits to `tax.txt`");

  const question = await bot.owner.clickForReply(await shop.card(thread, "Update PR"), "Update PR");
  const form = await bot.owner.click(question.message, "Update PR anyway");
  await bot.owner.submitModal(form, { message: "Renew the test" });
  await shop.card(thread, "Merge", "Pull request");
  expect((await shop.pull()).body).toContain("Not yet checked without its edits");
  await eventually(async () => {
    bot.clock.advance(QUIET_MS);
    await shop.polls(1);
    expect((await shop.pull()).body).toContain("It also passes without its edits to `tax.txt`");
  }, 40_000);

  const pushed = await shop.head();
  await shop.fail("cart.txt", "new");
  await shop.card(thread, "Update PR", "Not yet checked");
  bot.clock.advance(QUIET_MS);
  await shop.shows(thread, "The fix is not pushed. It passes only with its edits to `tax.txt`.");
  expect(await shop.head()).toBe(pushed);

  const again = await bot.owner.click(await shop.card(thread, "Update PR"), "Update PR");
  await bot.owner.submitModal(await bot.owner.click(again.message, "Update PR anyway"), { message: "Renew the cart" });
  const merging = await bot.owner.clickForReply(await shop.card(thread, "Merge", "Pull request"), "Merge");
  expect(merging).toMatchObject({ ephemeral: true, content: expect.stringContaining("Merge anyway?") });
  await bot.owner.click(merging.message, "Merge anyway");
  await shop.shows(thread, "**Merged**");
});

test("`autoPush` holds a fix whose new tests pass without it", async () => {
  const project = { tests: ["tax.txt"], quietSeconds: 0 };
  const shop = await startForgeShop("github", { forge: { autoPush: true }, project });
  const thread = await shop.opened("[[edit cart.txt right]]");
  const pushed = await shop.head();
  await shop.fail("tax.txt", "new");
  await shop.shows(thread, "The fix is not pushed. The new tests pass without the fix.");
  await shop.card(thread, "Update PR");
  expect(await shop.head()).toBe(pushed);
});

test("a reload that changes the check takes back a pass, but not that of files which are sent", async () => {
  const shop = await startForgeShop("github", { project: { check: "test -e cart.txt" } });
  const { bot, forge } = shop;
  const sent = await shop.opened();
  const thread = await shop.task("[[edit tax.txt right]]");
  const project = { source: forge.url, channels: [bot.general], sandbox: false, forge: forge.settings };
  bot.configure({ projects: { shop: { ...project, check: "test -e tax.txt" } } });
  await bot.run(bot.general, "admin reload");
  await shop.card(thread, "Run check", "**Not checked**");
  expect(await bot.run(thread, "ship", { how: "pr", message: "Too soon" })).toContain("Tap Run check");

  await shop.tap(thread, "Run check");
  await shop.tap(thread, "Open PR", "Add the tax");
  await shop.shows(thread, "**Opened**");
  expect((await shop.pull()).body).toContain("`test -e tax.txt` passed");
  await shop.card(sent, "Merge", "✅ Check passed");
});

test("Open PR anyway asks first on a failing base, and the receipt says so", async () => {
  const shop = await startForgeShop("github", { project: { check: "echo 'FAIL the tax is wrong'; exit 1" } });
  const { bot } = shop;
  const { id: thread } = await bot.owner.say(bot.general, `${bot.mention} [[edit cart.txt right]]`);
  const question = await bot.owner.clickForReply(await shop.card(thread, "Open PR anyway"), "Open PR anyway");
  expect(question.content).toContain("The check fails, as it does on `main`");
  expect(await shop.pull()).toBeUndefined();
  await bot.owner.submitModal(await bot.owner.click(question.message, "Open PR anyway"), { message: "Mend the cart" });
  await shop.shows(thread, "**Opened**");
  expect((await shop.pull()).body).toContain("is already failing on `main`, and an approver sent this anyway");
});
