import { expect, test } from "vitest";
import { startWith } from "../e2e/either-runtime.ts";
import { labelsOf } from "../e2e/task-bot.ts";
import { eventually } from "../support/bot.ts";
import { FINDINGS, startReviewShop } from "./shop.ts";

test("findings come worst first, reach the author once, and the card follows the tree", async () => {
  const { bot, changedTask, review, cardIn, tap, prompts, briefs, copies, exchange } = await startReviewShop("native");
  const thread = await changedTask();
  expect(await review(thread, FINDINGS)).toMatch(/^`local\/m` is reviewing/);
  const card = await cardIn(thread, "🔍 Reviewed by `local/m`\n-# 2 findings, 1 high · tree `");
  const [heading, findings, footer] = bot.posts(thread).slice(-4);
  expect(heading.content).toBe(`🔍 **Review** by \`local/m\`: 2 findings, 1 high <@${bot.owner.id}>`);
  expect(findings.content).toMatch(
    /^🔴 \*\*high\*\* · `cart.txt:1`\nWrong.*\n\n🟡 \*\*low\*\* · `cart.txt:2`\nTerse.$/,
  );
  expect(findings.mention_everyone).toBe(false);
  expect(footer.content).toContain(/tree `\w+`/.exec(card.content)[0]);
  expect(briefs()[0]).toMatch(/Mend the total.*-total\n\+right/s);
  expect(briefs()[0]).not.toContain("Echo");
  const briefed = bot.model.requests.filter(({ system }) => system.includes("[Briefing from Bobbin]"));
  expect(new Set(briefed.map(({ prompt }) => briefs().includes(prompt)))).toEqual(new Set([false]));
  await eventually(() => copies().length === 0);

  tap(footer, "Send to author");
  tap(footer, "Send to author");
  await bot.shows(thread, "Sent to the author by");
  await bot.shows(thread, /Echo: Answer the review.*cart.txt:1/s);
  await exchange(thread, "[[edit cart.txt better]] [[say Mended.]]", "Mended.");
  await cardIn(thread, "An earlier version was reviewed by `local/m`");
  expect(prompts().filter((prompt) => prompt.includes("Answer the review"))).toHaveLength(1);
});

test("the card offers Review until its files have had one", async () => {
  const { spawned, cardIn, tap, exchange } = await startReviewShop("native");
  const thread = await spawned("[[say Only talk.]]");
  expect(labelsOf(await cardIn(thread, "No changes"))).not.toContain("Review");
  await exchange(thread, "[[edit cart.txt right]] [[say No findings.]]", "No findings.");
  tap(await cardIn(thread, "Ready to merge"), "Review");
  expect(labelsOf(await cardIn(thread, /Ready to merge.*Reviewed by/s))).not.toContain("Review");
  tap(await cardIn(thread), "Undo");
  await cardIn(thread, "No changes");
  await exchange(thread, "[[edit cart.txt better]] [[say Again.]]", "Again.");
  expect(labelsOf(await cardIn(thread, /Ready to merge.*An earlier version/s))).toContain("Review");
});

test("what cannot be reviewed gets a clear line", async () => {
  const { bot, spawned, changedTask, review, copies } = await startReviewShop("native");
  expect(await review(await spawned("Only talk"))).toBe("There is nothing to review: no file has changed here.");
  const thread = await changedTask();
  expect(await bot.run(thread, "review", { agent: ' "Nobody" ' })).toMatch(/^There is no coding agent `nobody`/);
  expect(await bot.run(thread, "review", { agent: "codex" })).toMatch(/^`codex` is not installed/);
  expect(await bot.run(thread, "review", { agent: "nowhere/m" })).toMatch(/`nowhere`/);
  expect(copies()).toEqual([]);
  bot.owner.say(thread, "[[say Busy.]] [[hang]]");
  await bot.shows(thread, "Busy.");
  expect(await review(thread)).toMatch(/^A turn is running/);

  const plain = await startWith("native");
  expect(await plain.bot.run(await plain.spawned(), "review")).toMatch(/^This session has no worktree/);
});
