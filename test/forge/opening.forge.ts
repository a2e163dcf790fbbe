import { join } from "node:path";
import { expect, test } from "vitest";
import { labelsOf } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { CODING_AGENT, startForgeShop } from "./shop.ts";

test("only an approver opens or merges, two taps open one, and `ship: pr` refuses a merge", async () => {
  const shop = await startForgeShop("github", { project: { ship: "pr" }, start: false });
  const { bot, forge } = shop;
  const asker = bot.discord.addPerson("asker");
  shop.configure({}, { channels: { discord: { allowFrom: [asker.id], approvers: [bot.owner.id] } } });
  await bot.start();
  const thread = await shop.task();
  const card = await shop.card(thread, "Open PR");
  expect(labelsOf(card)).not.toContain("Merge");
  expect(await bot.run(thread, "ship", { how: "merge", message: "Fix" })).toContain("takes only pull requests");
  expect((await asker.clickForReply(card, "Open PR")).content).toContain("Only an approver");

  const forms = [await bot.owner.click(card, "Open PR"), await bot.owner.click(card, "Open PR")];
  forge.double.intercept = (route) => (route.startsWith("POST") ? "lose-response" : undefined);
  for (const form of forms) void bot.owner.submitModal(form, { message: "Mend the total" });
  const opened = await shop.card(thread, "Merge", "Pull request");
  await eventually(async () =>
    expect(await bot.run(thread, "ship", { how: "pr", message: "Again" })).toContain("has these files already"),
  );
  expect([forge.pulls().length, forge.git("rev-list", "--count", await shop.head())]).toEqual([1, "2"]);
  expect((await asker.clickForReply(opened, "Merge")).content).toContain("Only an approver");

  // The push comes after Bobbin's last look.
  const { branch } = await shop.pull();
  forge.double.intercept = (route) => void (route.startsWith("PUT") && forge.push(branch, { "late.txt": "unseen\n" }));
  expect((await bot.owner.clickForReply(opened, "Merge")).content).toContain("Its branch has moved since that card");
  await shop.card(thread, "Merge", (await shop.head()).slice(0, 7));
  expect(forge.git("rev-list", "--count", "origin/main")).toBe("1");
});

test("from a private thread, the forge gets only what was confirmed in the last form", async () => {
  const { bot, forge, card, tap, shows, pull, head } = await startForgeShop("github");
  const thread = bot.discord.addThread({ parentId: bot.general, name: "hush", private: true, by: bot.owner.id });
  bot.owner.say(thread, `${bot.mention} hush [[edit cart.txt right]]`);
  forge.grant("bobbin", "read");
  await tap(thread, "Open PR", "Hasty title");
  await shows(thread, "Not sent. The push failed");
  forge.grant("bobbin", "write");
  await tap(thread, "Open PR", "Mend the total");
  await card(thread, "Merge", "Pull request");
  const { title, body, branch } = await pull();
  expect([title, body]).toEqual(["Mend the total", expect.stringContaining("**Request:** `Mend the total`")]);
  expect([body, branch, forge.git("log", await head())].join()).not.toMatch(/hush|hasty/i);
});

test("a coding agent sees no token, its commits stay behind, and a failed check wakes it", async () => {
  const shop = await startForgeShop("github", { ...CODING_AGENT, start: false });
  const { bot, forge } = shop;
  bot.env.GITHUB_TOKEN = forge.settings.token;
  shop.configure({ token: `\${GITHUB_TOKEN}` });
  await bot.start();
  const thread = await shop.task("[[edit cart.txt right]] [[run (env; git config -l) > seen.log]]");
  git(join(bot.dataDir, "worktrees", shop.worktrees()[0]), "commit", "-qam", "By the agent");
  await shop.tap(thread, "Open PR", "Mend the total");
  await shop.card(thread, "Merge", "Pull request");
  expect(forge.git("log", "--format=%s", await shop.head())).toBe("Mend the total\nBegin");
  expect(await shop.onBranch("seen.log")).toContain("remote.origin.url");
  expect(await shop.onBranch("seen.log")).not.toMatch(/ghp_|authorization/i);
  expect((await shop.pull()).body).toContain("**Agent:** `scripted");

  await shop.fail("cart.txt", "better");
  await shop.tap(thread, "Update PR", "Fix");
  await shop.shows(thread, "**Pushed**");
  expect(await shop.onBranch("cart.txt")).toBe("better");
  shop.expectTokenKept(thread);
});

test("a change that the base has opens nothing, and a discarded task's pull request is let go", async () => {
  const shop = await startForgeShop("github");
  const { bot, forge } = shop;
  const thread = await shop.task();
  forge.push("main", { "cart.txt": "right\n" });
  await shop.tap(thread, "Open PR", "Mend the total");
  await shop.shows(thread, "`main` already has this change");
  bot.owner.say(thread, "[[edit tax.txt more]]");
  await shop.tap(thread, "Open PR", "Mend the tax", "2 files");
  await shop.card(thread, "Merge", "Pull request");
  void bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
  await shop.shows(thread, "no longer follows [#1]");
  expect(forge.pulls()).toMatchObject([{ state: "open", title: "Mend the tax" }]);
});
