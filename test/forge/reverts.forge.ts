import { expect, onTestFinished, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { openWatched } from "../reliability/store.ts";
import { labelsOf } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

const threadIn = ({ content }) => /<#(\d+)>/.exec(content)?.[1] ?? expect.fail(content);

/** Lets time pass until `found` gives something. */
const polled = (bot, found, step = SECOND) =>
  eventually(() => {
    bot.clock.advance(step);
    return found() ?? false;
  }, 40_000);

test.each(["squash", "merge", "rebase"])("on Gitea, a pull request merged by %s is reverted whole", async (method) => {
  const shop = await startForgeShop("gitea");
  const { bot, forge, shows } = shop;
  const thread = await shop.opened();
  forge.push((await shop.pull()).branch, { "more.txt": "more\n" });
  forge.push("main", { "tax.txt": "earlier\n" }, { message: "Earlier" });
  // Gitea takes in a push in the background.
  const head = await shop.head();
  await eventually(async () => (await shop.pull()).head === head, 30_000);
  await forge.merge(method);
  const merged = await shows(thread, "**Merged**");
  await eventually(() => shop.worktrees().length === 0, 40_000);
  const commit = forge.git("rev-parse", "origin/main");
  expect(forge.git("show", "origin/main:more.txt")).toBe("more");

  const own = threadIn(await bot.owner.clickForReply(merged, "Revert"));
  await shop.card(own, "Merge", "Pull request");
  const { title, body } = await shop.pull();
  expect([title, body]).toEqual(['Revert "Mend the total"', expect.stringContaining(`This reverts commit ${commit}.`)]);
  expect(forge.git("rev-parse", "origin/main")).toBe(commit);
  await shop.tap(own, "Merge");
  expect(labelsOf(await shows(thread, "Reverted by"))).toEqual([]);
  expect(forge.git("ls-tree", "--name-only", "origin/main")).toBe("cart.txt\ntax.txt");
  expect(forge.git("show", "origin/main:cart.txt", "origin/main:tax.txt")).toBe("total\nearlier");
  expect([shop.prompts.length, bot.errors()]).toEqual([1, []]);
});

test.each([
  ["gitea", "Merge"],
  ["github", "Open PR"],
])("on %s, a job that %s broke pings once, after a restart", async (kind, how) => {
  const people = {};
  const shop = await startForgeShop(kind, {
    config({ discord, owner }) {
      people.ada = discord.addPerson("ada");
      return { channels: { discord: { allowFrom: [people.ada.id], approvers: [owner.id] } } };
    },
  });
  const { bot, forge, shows } = shop;
  const before = forge.git("rev-parse", "origin/main");
  for (const [job, state] of Object.entries({ unit: "passed", lint: "failed" })) await forge.report(before, job, state);
  const thread = await bot.spawn("[[edit cart.txt right]]", {}, { by: people.ada });
  await shop.tap(thread, how, "Mend the total");
  if (how === "Open PR") await shop.tap(thread, "Merge", undefined, "Pull request");
  await shows(thread, "**Merged**");
  const commit = forge.git("rev-parse", "origin/main");
  await forge.report(commit, "lint", "failed", "Error: old");
  await forge.report(commit, "unit", "pending");
  await bot.restart();
  await forge.report(commit, "unit", "failed", "Error: the total is off, @everyone");

  const alarm = await polled(bot, () => bot.posts(thread).find(({ content }) => content.startsWith("🚨")));
  expect(alarm.content).toContain(`<@${bot.owner.id}>\n\`unit\` passed on the commit before.`);
  expect(alarm.content).toContain("Error: the total is off");
  expect(alarm.pinged).toEqual([people.ada.id, bot.owner.id]);
  expect(labelsOf(alarm)).toEqual(["Revert", "Fix"]);
  await bot.restart();
  const fix = threadIn(await bot.owner.clickForReply(alarm, "Fix"));
  await shows(fix, "Done.");
  expect(shop.prompts.at(-1)).toContain("the total is off");
  expect((await bot.owner.clickForReply(alarm, "Fix")).content).toContain("fixing that already");
  expect([shop.count(thread, "🚨"), forge.git("rev-parse", "origin/main")]).toEqual([1, commit]);
});

test("a job that failed before or was cancelled says nothing, and the following ends", async () => {
  const shop = await startForgeShop("github");
  const { bot, forge } = shop;
  const before = forge.git("rev-parse", "origin/main");
  forge.report(before, "lint", "failed");
  forge.report(before, "unit", "passed");
  const thread = await shop.task();
  await shop.tap(thread, "Merge", "Mend the total");
  await shop.shows(thread, "**Merged**");
  const commit = forge.git("rev-parse", "origin/main");
  forge.report(commit, "lint", "failed");
  forge.report(commit, "unit", "failed");
  forge.double.checkRuns.at(-1).conclusion = "cancelled";
  await polled(bot, () => forge.double.requests.some(({ status }) => status === 304));
  const database = await openWatched(bot.dataDir);
  onTestFinished(() => database.close());
  await eventually(async () => {
    bot.clock.advance(MINUTE);
    return (await database.rowsIn("mergeWatches")) === 0;
  }, 40_000);
  expect(shop.count(thread, "🚨")).toBe(0);
});
