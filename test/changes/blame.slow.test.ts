import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ChannelType } from "discord.js";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { trailOf } from "../audit/trail.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { eventually } from "../support/bot.ts";
import { git } from "../support/repository.ts";

/** `runs` names the kind of checkout that each check ran in. */
async function start(runtime, line, files) {
  const project = ({ folder }) => ({ check: `basename "$PWD" >> ${folder}/runs; ${line(folder)}`, fixAttempts: 1 });
  const shop = await startShop(runtime, { project, files });
  const { bot } = shop;
  const names = () => readFileSync(join(bot.folder, "runs"), "utf8").trim().split("\n");
  return {
    ...shop,
    runs: () => names().map((name) => /^(base|merge)-/.exec(name)?.[1] ?? "task"),
    handedBack: (thread) => bot.texts(thread).filter((text) => text.startsWith("🔁")).length,
    subjects: () => git(shop.remote, "log", "--format=%s", "main").split("\n"),
    async mergeAnyway(card, message) {
      const question = await bot.owner.clickForReply(card, "Merge anyway");
      expect(question.content).toContain("The check fails, as it does on `main`");
      await bot.owner.submitModal(await bot.owner.click(question.message, "Merge anyway"), { message });
    },
  };
}

/** A test fails for each file that says `wrong`. It names its checkout and a time, as runners do. */
const failsForWrongFiles = () =>
  `! grep -l wrong *.txt | while read f; do echo "not ok $$ - $PWD/$f ($$ms)"; done | grep .`;

test.each(RUNTIMES)("%s: a flaky check passes on the second try, on the card and in the queue", async (runtime) => {
  const everyOtherRun = (folder) => `test $(($(wc -l < ${folder}/runs) % 2)) = 0`;
  const { bot, spawned, cardIn, runs, handedBack } = await start(runtime, everyOtherRun);
  const thread = await spawned("[[edit cart.txt right]] [[say Done.]]");
  const card = await cardIn(thread, /Ready to merge.*✅ Check passed on the second try/s);
  await bot.owner.submitModal(await bot.owner.click(card, "Merge"), {});
  await bot.shows(thread, /\*\*Merged\*\*.*passed on the second try/s);
  expect(runs()).toEqual(["task", "task", "merge", "merge"]);
  expect(handedBack(thread)).toBe(0);
});

test.each(RUNTIMES)("%s: a red base costs no attempt, and one task fixes it", async (runtime) => {
  const shop = await start(runtime, failsForWrongFiles, { "tax.txt": "wrong\n" });
  const { bot, spawned, cardIn, runs, handedBack, prompts, exchange, tap } = shop;
  const at = bot.discord.addThread({ parentId: bot.general, name: "hush", private: true });
  const first = await spawned("[[edit a.txt hush]] [[say Done.]]", {}, { at });
  const second = await spawned("[[edit b.txt hush]] [[say Done.]]");
  const cards = [await cardIn(first, "Already failing on `main`"), await cardIn(second, "Already failing on `main`")];
  expect(labelsOf(cards[0]).slice(0, 2)).toEqual(["Fix main", "Merge anyway"]);
  expect(runs()).toEqual(["task", "task", "base", "task", "task"]);
  expect(handedBack(first) + handedBack(second)).toBe(0);

  const threadsBefore = bot.discord.threads().length;
  const oldCard = structuredClone(cards[0]);
  const replies = await Promise.all(cards.map((card) => bot.owner.clickForReply(card, "Fix main")));
  const [fix, other] = replies.map(({ content }) => /<#(\d+)>/.exec(content)[1]);
  expect(other).toBe(fix);
  await cardIn(fix, "No changes");
  expect(prompts().at(-1)).toMatch(/fails on `main`.*not ok.*tax\.txt/s);
  expect(prompts().at(-1)).not.toContain("hush");
  await bot.restart();
  expect((await bot.owner.clickForReply(oldCard, "Fix main")).content).toContain(`already, in <#${fix}>`);
  expect(bot.discord.threads().slice(threadsBefore)).toMatchObject([
    { id: fix, parent_id: bot.general, type: ChannelType.PublicThread },
  ]);
  expect(bot.texts(fix).join()).not.toMatch(new RegExp(`hush|${first}`));
  expect(labelsOf(await cardIn(second, `Being fixed in <#${fix}>`))).not.toContain("Fix main");

  await exchange(fix, "[[edit tax.txt still wrong]] [[say Tried.]]", "**Check failed** <@");
  expect(handedBack(fix)).toBe(1);
  await exchange(fix, "[[edit tax.txt right]] [[say Mended.]]", "Mended.");
  await bot.owner.submitModal(await bot.owner.click(await cardIn(fix, "Ready to merge"), "Merge"), {});
  tap(await cardIn(first, "Update to see whether it still fails"), "Update");
  await cardIn(first, "✅ Check passed");
  expect(runs().filter((run) => run === "base")).toHaveLength(1);
  expect(bot.errors()).toEqual([]);
});

test("a new failure goes to the agent, and Merge anyway lets only the base's through the queue", async () => {
  const clash = `if [ -e a.txt -a -e clash ]; then echo "not ok 1 - clash"; fi`;
  const shop = await start("native", () => `${clash}; ${failsForWrongFiles()}`, { "tax.txt": "wrong\n" });
  const { bot, spawned, cardIn, prompts, exchange, mergeAnyway, pushElsewhere, subjects } = shop;
  const thread = await spawned("[[edit a.txt wrong]] [[say Done.]]");
  expect(labelsOf(await cardIn(thread, "**Check failed** <@"))).not.toContain("Merge anyway");
  expect(prompts().at(-1)).toMatch(/a\.txt.*also fails on `main` without your changes.*tax\.txt/s);

  await exchange(thread, "[[edit a.txt right]] [[say Mended.]]", "Mended.");
  const card = await cardIn(thread, "Already failing on `main`");
  const other = await spawned("[[edit b.txt right]] [[say Done.]]");
  const otherCard = await cardIn(other, "Already failing on `main`");
  pushElsewhere({ clash: "" }, "Clash");
  await mergeAnyway(card, "Add a");
  await bot.shows(thread, "the check fails on top of the latest `main`. It goes back to the agent");

  await mergeAnyway(otherCard, "Add b");
  await bot.shows(other, /\*\*Merged\*\*.*Merged anyway: the check was already failing on `main`/s);
  expect(subjects()).toEqual(["Add b", "Clash", "Begin"]);
  const audited = (await trailOf(bot)).findLast(
    ({ action, place }) => action === "button" && place.channelId === other,
  );
  expect(audited).toMatchObject({ userId: bot.owner.id, outcome: "done" });
  expect(audited.reply).toContain("anyway: the check is already failing on `main`");
});

test("a check that ran out of time is run neither again nor on the base", async () => {
  const project = ({ folder }) => ({ check: `echo run >> ${folder}/runs; sleep 600`, fixAttempts: 0 });
  const { bot, spawn, cardIn } = await startShop("native", { project });
  const runs = () => readFileSync(join(bot.folder, "runs"), "utf8");
  const thread = await spawn("[[edit cart.txt right]] [[say Done.]]");
  await eventually(() => expect(runs()).toBe("run\n"));
  bot.clock.advance(15 * MINUTE);
  await cardIn(thread, /Check failed.*timed out/s);
  expect(runs()).toBe("run\n");
});
