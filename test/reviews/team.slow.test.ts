import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openSqlite } from "../../src/store/sqlite.ts";
import { tablesWith } from "../deletion/helpers.ts";
import { startWith } from "../e2e/either-runtime.ts";
import { cardsOf } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { makeRepository } from "../support/repository.ts";
import { FINDINGS, startReviewShop } from "./shop.ts";

vi.setConfig({ testTimeout: 120_000 });

const footerIn = (bot, thread) => bot.shows(thread, /^-# tree/);

test("a review outlasts a merge, is not credited to the next change, and goes with its session", async () => {
  const { bot, changedTask, review, cardIn, open, tap, exchange } = await startReviewShop("native");
  const thread = await changedTask();
  await review(thread, `[[until go]] ${FINDINGS}`);
  await cardsOf(bot).tapMerge(await cardIn(thread, "is reviewing"), "Mend");
  await cardIn(thread, "**Merged**");
  open("go");
  const footer = await footerIn(bot, thread);
  tap(footer, "Send to author");
  await bot.shows(thread, /Answer the review.*have since been merged/s);
  await exchange(thread, "[[edit other.txt new]] [[say Next.]]", "Next.");
  expect((await cardIn(thread, "other.txt")).content).not.toMatch(/review/i);

  tap(await cardIn(thread), "Undo");
  await cardIn(thread, "No changes");
  const database = await openSqlite(bot.dataDir);
  onTestFinished(() => database.close());
  const stored = () => database.adapters.meta.query("SELECT * FROM reviews");
  expect(await stored()).toHaveLength(1);
  expect(await tablesWith(bot, "Review of")).toContain("sessions");
  await bot.owner.click((await bot.owner.command(thread, "session delete")).message, "Delete");
  await eventually(async () => (await stored()).length === 0);
  await eventually(async () => (await tablesWith(bot, "Review of")).length === 0);
});

test("a reviewer asks for approval in the thread, and leaves nothing on disk", async () => {
  const config = { tools: { exec: { ask: "always" } } };
  const { bot, changedTask, review, copies } = await startReviewShop("native", { config });
  const thread = await changedTask();
  await review(thread, `[[run touch made]] ${FINDINGS}`);
  await bot.owner.click(await bot.shows(thread, "Asked by Review of Mend the total"), "Allow once");
  await footerIn(bot, thread);
  await eventually(() => copies().length === 0 && readdirSync(join(bot.dataDir, "sandbox/sessions")).length === 0);
  expect(bot.texts(bot.general)).toEqual([]);
});

test("/discard ends a review", async () => {
  const { bot, changedTask, review, copies, cardIn } = await startReviewShop("native");
  const thread = await changedTask();
  await review(thread, "[[hang]]");
  await bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
  await bot.shows(thread, "was stopped");
  await cardIn(thread, "Discarded");
  await eventually(() => copies().length === 0);
});

test("a spent budget refuses a review before it begins", async () => {
  const config = { budget: { userDailyUsd: 1 } };
  const { changedTask, review, exchange, cardIn } = await startReviewShop("native", { config });
  const thread = await changedTask();
  await exchange(thread, "[[cost 2]] [[say Dear.]]", "Dear.");
  await cardIn(thread);
  expect(await review(thread)).toContain("daily budget is spent");
});

test("a project's reviewer that is not installed says so once for each change, and not for mere talk", async () => {
  const { bot, spawned, exchange, cardIn } = await startReviewShop("native", { project: { review: "codex" } });
  const thread = await spawned("[[edit cart.txt right]] [[say Done.]]");
  await bot.shows(thread, "`codex` is not installed");
  await exchange(thread, "[[say Talk.]]", "Talk.");
  await cardIn(thread, /^(?!.*is reviewing)/s);
  await exchange(thread, "[[edit other.txt new]] [[say More.]]", "More.");
  await cardIn(thread, /^(?!.*is reviewing).*other.txt/s);
  expect(bot.texts(thread).filter((text) => text.includes("is not installed"))).toHaveLength(2);
});

test("the author's own turn does not use up the limit that its automatic review needs", async () => {
  const config = { agents: { defaults: { subagents: { maxChildrenPerAgent: 1 } } } };
  const { spawned, cardIn } = await startReviewShop("native", { config, project: { review: "local/other" } });
  await cardIn(await spawned("[[edit cart.txt right]] [[say No findings.]]"), "Reviewed by");
});

test.each(["DM", "private thread"])(
  "in a %s, outside any project, a huge answer comes there as a file",
  async (kind) => {
    const { bot } = await startWith("native", {
      config: (bot) => ({ agents: { defaults: { workspace: makeRepository(bot.folder).checkout } } }),
    });
    const at =
      kind === "DM" ? bot.owner.dm() : bot.discord.addThread({ parentId: bot.general, name: "own", private: true });
    const reply = await bot.run(at, "subagents spawn", {
      task: "[[edit cart.txt right]] [[say Done.]]",
      worktree: true,
    });
    const thread = /<#(\d+)>/.exec(reply)?.[1] ?? at;
    await bot.shows(thread, "**Changes made**");
    bot.model.script = () => "[low] cart.txt:1 Terse.\n".repeat(4000);
    await bot.run(thread, "review", { agent: "local/other" });
    await footerIn(bot, thread);
    expect(bot.posts(thread).flatMap(({ attachments }) => attachments)).toMatchObject([{ filename: "answer.md" }]);
  },
);

test("where the sandbox cannot start, the findings say that the reviewer ran without it", async () => {
  const { bot, changedTask, review } = await startReviewShop("native");
  const programs = join(bot.folder, "programs");
  mkdirSync(programs);
  writeFileSync(join(programs, "bwrap"), "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1", { mode: 0o755 });
  bot.env.PATH = `${programs}:${bot.env.PATH}`;
  await bot.restart();
  const thread = await changedTask();
  await review(thread, FINDINGS);
  expect((await footerIn(bot, thread)).content).toContain("it ran outside the sandbox");
});
