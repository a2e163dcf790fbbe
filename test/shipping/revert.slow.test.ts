import { expect, test } from "vitest";
import { call } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { editingModel, labelsOf, shellGate, startShop } from "./shop.ts";

const threadIn = ({ content }) => /<#(\d+)>/.exec(content)?.[1] ?? expect.fail(content);

test("one tap on an older card reverts once, with no model, across a restart and with the change's tests", async () => {
  const gate = shellGate();
  const check = `if [ -e tax.txt ] && [ ! -e cart.test.js ]; then ${gate.line}; fi`;
  const shop = await startShop({ project: { check } });
  const { bot, remote } = shop;
  const { thread, card } = await shop.task("cart.test.js", "expect(total)");
  await shop.tapMerge(card, "Test the total");
  // As a client that has not seen the later edit shows it.
  const merged = structuredClone(await bot.shows(thread, "**Merged**"));
  const commit = git(remote, "rev-parse", "main");
  await shop.tapMerge(await shop.edit(thread, "tax.txt", "added"), "Add tax");
  await bot.shows(thread, "**Merged**", 2);
  const calls = bot.model.requests.length;

  const replies = await Promise.all([1, 2].map(() => bot.owner.clickForReply(merged, "Revert")));
  const own = threadIn(replies[0]);
  expect(replies.map(({ content }) => content).sort()).toEqual([
    `A task is reverting that already, in <#${own}>.`,
    expect.stringMatching(/^Started \*\*Revert \w{7}\*\* in <#\d+>$/),
  ]);
  await gate.reached();
  await bot.restart();
  expect((await bot.owner.clickForReply(merged, "Revert")).content).toContain("reverting that already");
  gate.open();

  const reverted = await bot.shows(thread, "Reverted by");
  expect([reverted.id, labelsOf(reverted)]).toEqual([merged.id, []]);
  expect(labelsOf(await bot.shows(own, "**Merged**"))).toEqual(["Revert"]);
  expect(git(remote, "log", "-1", "--format=%B", "main")).toBe(
    `Revert "Test the total"\n\nThis reverts commit ${commit}.`,
  );
  expect(git(remote, "show", "--name-status", "--format=", "main")).toBe("D\tcart.test.js");
  expect((await bot.owner.clickForReply(merged, "Revert")).content).toContain("is already reverted, in");
  expect([shop.subjects().length, bot.model.requests.length, bot.errors()]).toEqual([4, calls, []]);
});

test("a conflict goes to the agent and needs a new tap, private words stay out, and a change that is gone says so", async () => {
  const script = (request) =>
    request.prompt.includes("Resolve the conflicts") && request.messages.at(-1).role !== "tool"
      ? call("write", { path: "cart.txt", content: "resolved\n" })
      : editingModel(request);
  const shop = await startShop({ script });
  const { bot, remote } = shop;
  const thread = bot.discord.addThread({ parentId: bot.general, name: "hush", private: true, by: bot.owner.id });
  bot.owner.say(thread, `${bot.mention} hush [[edit cart.txt right]]`);
  await shop.tapMerge(await shop.mergeable(thread), "Hush the total");
  const merged = await bot.shows(thread, "**Merged**");
  const commit = git(remote, "rev-parse", "main");

  git(remote, "update-ref", "refs/heads/main", `${commit}^`);
  expect((await bot.owner.clickForReply(merged, "Revert")).content).toContain("is no longer on `main`");
  git(remote, "update-ref", "refs/heads/main", commit);
  shop.pushElsewhere({ "cart.txt": "later\n" }, "Later");

  const own = threadIn(await bot.owner.clickForReply(merged, "Revert"));
  const resolved = await shop.mergeable(own);
  expect(JSON.stringify(bot.model.requests.at(-1))).toContain(`This task reverts commit ${commit}`);
  expect(shop.subjects()[0]).toBe("Later");
  const form = await bot.owner.click(resolved, "Merge");
  const message = form.modal.components[0].component.value;
  await bot.owner.submitModal(form, { message });
  const second = await bot.shows(own, "**Merged**");
  await bot.shows(thread, "Reverted by");
  expect(git(remote, "log", "-1", "--format=%b", "main")).toMatch(`This reverts commit ${commit}.\n\nAssisted-by:`);
  expect(shop.onBase("cart.txt")).toBe("resolved");
  expect([...bot.texts(own), ...bot.texts(bot.general)].join()).not.toMatch(/hush/i);

  shop.pushElsewhere({ "cart.txt": "later\n" }, "Back by hand");
  expect((await bot.owner.clickForReply(second, "Revert")).content).toContain("is already reverted.");
  expect(labelsOf(await bot.shows(own, "↩️ Reverted"))).toEqual([]);
});

test("a revert that became a fix leaves the original to be reverted", async () => {
  const shop = await startShop({ project: { check: "test -e tax.txt" } });
  const { bot } = shop;
  const { thread, card } = await shop.task("tax.txt", "wrong");
  await shop.tapMerge(card, "Add tax");
  const merged = await bot.shows(thread, "**Merged**");
  const own = threadIn(await bot.owner.clickForReply(merged, "Revert"));
  await bot.shows(own, "**Check failed**");
  await shop.tapMerge(await shop.edit(own, "tax.txt", "right"), "Mend the tax");
  await bot.shows(own, "**Merged**");

  expect((await bot.owner.clickForReply(merged, "Revert")).content).not.toContain("already");
  expect(bot.texts(thread).join()).not.toContain("Reverted");
});
