import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/base/clock.ts";
import { eventually } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

test("an hour's outage and a revoked token are each told once, and following goes on after them", async () => {
  const shop = await startForgeShop("github");
  const { bot, forge, prompts } = shop;
  const { double } = forge;
  const thread = await shop.opened();
  double.intercept = () => [502, "<html>"];
  await shop.fail("cart.txt", "better");
  for (let minutes = 0; minutes < 60; minutes += 10) {
    bot.clock.advance(10 * MINUTE);
    await shop.polls(1, SECOND);
  }
  await shop.shows(thread, "is down (502). Wait until it is back. The work is kept.");
  await shop.card(thread, "Diff", "out of date");
  expect(shop.count(thread, "cannot follow")).toBe(1);
  double.intercept = () => undefined;
  await shop.polls(1, 100);
  expect((await shop.card(thread, "Update PR")).content).not.toContain("out of date");
  expect(prompts).toHaveLength(2);

  double.token = "ghp_renewed0123456789";
  await shop.shows(thread, "it is revoked or has expired");
  await shop.polls(2, 100);
  expect(shop.count(thread, "revoked")).toBe(1);
  await shop.tap(thread, "Update PR", "Fix");
  await shop.shows(thread, "Not sent");
  shop.configure({ token: double.token });
  await bot.run(bot.general, "admin reload");
  await shop.tap(thread, "Update PR", "Fix");
  await shop.shows(thread, "**Pushed**");
  expect(await shop.onBranch("cart.txt")).toBe("better");
  shop.expectTokenKept(thread);
});

test("a missing right is named, and a log that is huge or cannot be had holds nothing up", async () => {
  const shop = await startForgeShop("github");
  const { forge, prompts } = shop;
  const deny = (verb) => (route) =>
    route.startsWith(verb) ? [403, { message: "Resource not accessible by personal access token" }] : undefined;
  const thread = await shop.task();
  forge.double.intercept = deny("POST");
  await shop.tap(thread, "Open PR", "Mend the total");
  await shop.shows(thread, "The token may not open a pull request");
  forge.double.intercept = deny("PUT");
  await shop.tap(thread, "Open PR", "Mend the total");
  const refusal = await shop.bot.owner.click(await shop.card(thread, "Merge", "Pull request"), "Merge");
  expect(refusal.content).toContain("The token may not merge it");
  expect(forge.git("rev-list", "--count", await shop.head())).toBe("2");

  forge.report(await shop.head(), "unit", "failed", `${`${"x".repeat(99)}\n`.repeat(2 ** 19)}expected 3`);
  await shop.shows(thread, "Done.", 2);
  expect(prompts[1]).toMatch(/x\n> expected 3$/);
  expect(prompts[1].length).toBeLessThan(8000);
  forge.double.intercept = (route) => (route.endsWith("/logs") ? [500, {}] : undefined);
  await shop.fail("cart.txt", "unread", "lint");
  await shop.shows(thread, "Done.", 3);
  expect(prompts[2]).toMatch(/`lint` failed.*could not read it/s);
});

test("a quiet pull request is read less often, and costs nothing of the rate limit", async () => {
  const shop = await startForgeShop("github", { forge: { pollSeconds: 600 } });
  const { bot, forge } = shop;
  const { requests } = forge.double;
  await shop.opened();
  /** Gives the time at which the next look begins, to within a few minutes. */
  async function nextLook() {
    await shop.polls(1, 20 * SECOND);
    const at = bot.clock.now();
    await eventually(() => requests.at(-1).route.includes("/issues/"), 40_000);
    return at;
  }
  await nextLook();
  requests.length = 0;
  bot.clock.advance(DAY / 2);
  const [first, second] = [await nextLook(), await nextLook()];
  expect(second - first).toBeGreaterThan(HOUR);
  expect([...new Set(requests.map(({ status }) => status))]).toEqual([304]);
});
