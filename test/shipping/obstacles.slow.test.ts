import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { eventually } from "../support/bot.ts";
import { git, writeFiles } from "../support/repository.ts";
import { inQueue, labelsOf, shellGate, startShop } from "./shop.ts";

const canConfine = !(await sandboxProblem(loadSettings("/nowhere", { PATH: process.env.PATH })));
const read = (...path) => readFileSync(join(...path), "utf8");

test("files that changed since the card are refused, and the card is renewed", async () => {
  const { bot, task, tapMerge, worktrees, subjects } = await startShop();
  const { thread, card } = await task("cart.txt", "right");
  const form = await bot.owner.click(card, "Merge");
  writeFiles(worktrees()[0], { "unseen.txt": "x" });
  expect(await bot.run(thread, "ship", { message: "Fix" })).toContain("changed since that card");
  const renewed = await bot.shows(thread, "2 files ·");
  expect((await bot.owner.submitModal(form, { message: "Typed" })).content).toContain("changed since that card");
  expect((await bot.owner.click(renewed, "Merge")).modal.components[0].component.value).toBe("Typed");
  expect(subjects()).toEqual(["Begin"]);
  await tapMerge(renewed, "Both");
  await bot.shows(thread, "**Merged**");
});

test("a failed check, an empty change, a running turn and a channel with no task each get one line", async () => {
  const { bot, startTask, subjects } = await startShop({
    runtime: "acp",
    project: { check: "false", fixAttempts: 0 },
  });
  const ship = (place) => bot.run(place, "ship", { message: "Fix" });
  expect(await ship(bot.general)).toContain("Only a task in a project");
  const thread = await startTask("[[say Hello.]]");
  await bot.shows(thread, "**No changes**");
  expect(await ship(thread)).toContain("nothing to ship");
  bot.owner.say(thread, "[[edit cart.txt wrong]]");
  expect(labelsOf(await bot.shows(thread, "Check failed"))).not.toContain("Merge");
  await eventually(async () => expect(await ship(thread)).toContain("The check failed"));
  bot.owner.say(thread, "[[say Busy.]] [[hang]]");
  await bot.shows(thread, "Busy.");
  expect(await ship(thread)).toContain("A turn is running");
  expect(subjects()).toEqual(["Begin"]);
});

test("in the queue, a second tap and an undo are refused, a message waits, and a base that moves is followed", async () => {
  const gate = shellGate();
  const shop = await startShop({ project: { check: inQueue(gate.line) } });
  const { bot } = shop;
  const { thread, card } = await shop.task("cart.txt", "right");
  const second = await bot.owner.click(card, "Merge");
  await shop.tapMerge(card, "Fix");
  await gate.reached();
  expect((await bot.owner.submitModal(second, { message: "Again" })).content).toContain("being shipped");
  expect(await bot.run(thread, "undo")).toContain("being shipped");
  writeFiles(
    shop.worktrees().find((path) => !path.includes("/merge-")),
    { "by-hand.txt": "kept\n" },
  );
  bot.owner.say(thread, "[[edit later.txt later]]");
  shop.pushElsewhere({ "other.txt": "new\n" }, "Elsewhere");
  gate.open();

  await bot.shows(thread, "**Merged**");
  expect(shop.subjects()).toEqual(["Fix", "Elsewhere", "Begin"]);
  expect(git(shop.remote, "show", "--name-only", "--format=", "main")).toBe("cart.txt");
  expect((await bot.shows(thread, "2 files ·")).content).toMatch(/by-hand.txt.*later.txt/s);
  await eventually(() => expect(bot.texts(thread).join()).not.toContain("**Working**"));
});

test("a stop calls off a merge that is being checked, and one that waits behind it", async () => {
  const gate = shellGate();
  // A check ahead would reach the gate too, and outlast the stop.
  const shop = await startShop({ project: { check: inQueue(gate.line), quietSeconds: 3600 } });
  const { bot } = shop;
  const [first, second] = [await shop.task("a.txt", "a"), await shop.task("b.txt", "b")];
  await shop.tapMerge(first.card, "Add a");
  await gate.reached();
  expect(await bot.run(second.thread, "ship", { message: "Add b" })).toBe("In the merge queue, behind 1 change.");
  for (const { thread, card } of [second, first]) {
    await bot.run(thread, "stop");
    expect((await shop.mergeable(thread, card.id)).content).toContain("Not merged. It was stopped.");
  }
  expect([shop.subjects(), shop.worktrees().length]).toEqual([["Begin"], 2]);

  gate.open();
  await shop.tapMerge(await shop.mergeable(second.thread), "Add b");
  await bot.shows(second.thread, "**Merged**");
});

test("two changes that pass alone and fail together do not both land", async () => {
  const check = "if [ -e a.txt -a -e b.txt ]; then echo they clash; exit 1; fi";
  const { bot, task, tapMerge, subjects } = await startShop({ project: { check, fixAttempts: 1 } });
  const [first, second] = [await task("a.txt", "a"), await task("b.txt", "b")];
  await tapMerge(first.card, "Add a");
  await tapMerge(second.card, "Add b");
  await bot.shows(first.thread, "**Merged**");
  await bot.shows(second.thread, "in a fresh checkout");
  await bot.shows(second.thread, "the check fails on top of the latest `main`");
  await eventually(() => bot.model.requests.some(({ prompt }) => /latest `main`.*they clash/s.test(prompt)));
  await bot.shows(second.thread, "Check failed");
  expect(subjects()).toEqual(["Add a", "Begin"]);
});

test.for(["native", "acp"])("%s: a confined agent resolves a conflict by editing", async (runtime, { skip }) => {
  skip(!canConfine, "The sandbox does not work here.");
  const shop = await startShop({ runtime, project: { sandbox: true, check: "test -e cart.txt" } });
  const { bot, checkout } = shop;
  git(checkout, "config", "merge.own.driver", `touch ${bot.folder}/driven`);
  writeFiles(checkout, { ".git/info/attributes": "* merge=own\n" });
  const { thread, card } = await shop.task("cart.txt", "mine");
  shop.pushElsewhere({ "cart.txt": "theirs\n" }, "Elsewhere");
  await shop.tapMerge(card, "Fix the total");
  const notice = await bot.shows(thread, "conflicts with the latest `main` in `cart.txt`");
  if (runtime === "acp") await bot.shows(thread, "Merge conflict in cart.txt");
  else await eventually(() => bot.model.requests.some(({ prompt }) => prompt.includes("Merge conflict in cart.txt")));
  const marked = await shop.mergeable(thread, notice.id);
  expect(marked.content).toMatch(/^\*\*Conflict not resolved.*Markers for the agent to resolve: `cart.txt`/s);
  const { modal } = await bot.owner.click(marked, "Merge");
  expect(modal.components[0].component.value).toBe("Fix the total");
  expect(read(shop.worktrees()[0], "cart.txt")).toMatch(/^<{7} your-change.*\nmine\n={7}\ntheirs\n>{7} latest-base/);
  expect(existsSync(join(bot.folder, "driven"))).toBe(false);
  await eventually(async () => expect(await bot.run(thread, "ship", { message: "Fix" })).toContain("still marked"));

  const resolved = await shop.edit(thread, "cart.txt", "both");
  expect(resolved.content).toMatch(/^\*\*Ready to merge(?!.*Markers)/s);
  const form = await bot.owner.click(resolved, "Merge");
  await bot.owner.submitModal(form, {});
  await bot.shows(thread, "**Merged**");
  expect([shop.subjects(), shop.onBase("cart.txt")]).toEqual([["Fix", "Elsewhere", "Begin"], "both"]);
});

test("with no remote the local base moves, and uncommitted work is never touched", async () => {
  const files = { "cart.txt": "total\n", "notes.txt": "old\n" };
  const { bot, checkout, task, edit, tapMerge, mergeable, subjects } = await startShop({
    hasRemote: false,
    files,
    project: { base: "main" },
  });
  const { thread, card } = await task("cart.txt", "right");
  git(checkout, "config", "merge.autoStash", "true");
  writeFiles(checkout, { "cart.txt": "draft\n", "notes.txt": "draft\n" });
  await tapMerge(card, "Fix");
  await bot.shows(thread, "has uncommitted work in `cart.txt`");
  expect([subjects(), read(checkout, "cart.txt")]).toEqual([["Begin"], "draft\n"]);

  git(checkout, "checkout", "cart.txt");
  await tapMerge(await mergeable(thread, card.id), "Fix");
  await bot.shows(thread, "**Merged**");
  expect([read(checkout, "cart.txt"), git(checkout, "status", "--short")]).toEqual(["right\n", "M notes.txt"]);

  git(checkout, "switch", "-qc", "mine");
  await tapMerge(await edit(thread, "notes.txt", "new"), "Note");
  await bot.shows(thread, "**Merged**", 2);
  expect([subjects(), read(checkout, "notes.txt")]).toEqual([["Note", "Fix", "Begin"], "draft\n"]);
});

test("a failed fetch and a protected branch lose nothing, and a change that the base has makes no commit", async () => {
  const shop = await startShop();
  const { bot, checkout, remote } = shop;
  const { thread, card } = await shop.task("cart.txt", "right");
  git(checkout, "remote", "set-url", "origin", `${remote}.gone`);
  await shop.tapMerge(card, "Fix");
  const unreachable = await shop.mergeable(thread, card.id);
  expect(unreachable.content).toMatch(/Not merged.*could not fetch/);

  git(checkout, "remote", "set-url", "origin", remote);
  shop.hook("pre-receive", "echo GH013: Repository rule violations found; exit 1");
  await shop.tapMerge(unreachable, "Fix");
  const refused = await shop.mergeable(thread, unreachable.id);
  expect(refused.content).toMatch(/refused the push.*GH013.*Use Open PR/);

  shop.hook("pre-receive", "exit 0");
  shop.pushElsewhere({ "cart.txt": "right\n" }, "By hand");
  await shop.tapMerge(refused, "Fix");
  await bot.shows(thread, "had this change already");
  expect(shop.subjects()).toEqual(["By hand", "Begin"]);
});
