import { expect, test } from "vitest";
import { RUNTIMES, startWith } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { createRepository } from "../workspace/fixture.ts";

test.each(RUNTIMES)("a %s turn that changed files is checked, and one card follows the thread", async (runtime) => {
  const { bot, spawned, exchange, cardIn } = await startShop(runtime, { project: { check: "grep -q right cart.txt" } });
  const thread = await spawned("[[edit cart.txt right]] [[cost 0.25]] [[say Done.]]");
  const card = await cardIn(thread, "✅ Check passed");
  expect(card.content).toMatch(
    /^\*\*Ready to merge\*\* <@\d+>\n1 file · \+1 −1\n-# `cart.txt` \+1 −1\n✅ Check passed · \S+\n➖ No test files changed\n-# \$0\.25/,
  );
  expect(labelsOf(card)).toEqual(expect.arrayContaining(["Diff", "Undo", "Discard"]));
  expect((await bot.owner.clickForReply(card, "Diff")).files[0].data.toString()).toContain("+right");

  await exchange(thread, "[[edit new.txt more]] [[say Added.]]", "Added.");
  await cardIn(thread, /2 files ·.*✅/s);
});

test("a worktree outside a project gets the card once a file has changed, unchecked and without Merge", async () => {
  const { bot, spawned, exchange } = await startWith("native");
  createRepository(bot.workspace);
  const thread = await spawned("[[say Hello.]]", { worktree: true });
  await exchange(thread, "[[say Still talking.]]", "Still talking.");
  expect(bot.texts(thread).join()).not.toMatch(/changes|changed/);
  const card = await exchange(thread, "[[edit a.txt two]] [[say Done.]]", "Not checked");
  expect(labelsOf(card)).toEqual(["Diff", "Undo", "Review", "Discard"]);

  void bot.owner.click(card, "Undo");
  expect(labelsOf(await bot.shows(thread, "**No changes**"))).toEqual(["Redo", "Discard"]);
});
