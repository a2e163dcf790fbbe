import { existsSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { DAY } from "../../src/base/clock.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { eventually } from "../support/bot.ts";
import { git, writeFiles } from "../support/repository.ts";

test("an undo or a discard that cannot be done names the cause, and changes nothing", async () => {
  const { bot, spawned, cardIn, read, open } = await startShop("native");
  for (const command of ["undo", "redo", "discard"])
    expect(await bot.run(bot.general, command)).toContain("This session has no worktree");
  const thread = await spawned();
  expect(await bot.run(thread, "undo")).toContain("There is nothing to undo");

  bot.owner.say(thread, "[[edit cart.txt new]] [[until go]] [[say Done.]]");
  await eventually(() => read(thread, "cart.txt") === "new\n");
  expect(await bot.run(thread, "undo")).toContain("A turn is running in this worktree");
  open("go");
  const card = await cardIn(thread, "1 file ·");
  expect((await bot.discord.addPerson("stranger").clickForReply(card, "Undo")).ephemeral).toBe(true);
  expect(read(thread, "cart.txt")).toBe("new\n");
});

test("two taps take one step, edits by hand are a step of their own, and ignored files stay", async () => {
  const { bot, spawned, exchange, cardIn, folderOf, read, checkout } = await startShop("native", {
    files: { "cart.txt": "total\n", ".gitignore": "cache\n" },
  });
  const thread = await spawned();
  writeFiles(folderOf(thread), { "mine.txt": "by hand\n", cache: "kept\n" });
  await exchange(thread, "[[edit cart.txt new]] [[say Done.]]", "Done.");
  const card = structuredClone(await cardIn(thread, "2 files ·"));
  const refusal = await Promise.race([bot.owner.click(card, "Undo"), bot.owner.click(card, "Undo")]);
  expect(refusal.content).toMatch(/The files have changed since that card|still moving this task/);
  await cardIn(thread, "1 file ·");
  const files = () => ["cart.txt", "mine.txt", "cache"].map((name) => read(thread, name));
  expect(files()).toEqual(["total\n", "by hand\n", "kept\n"]);

  expect(await bot.run(thread, "undo")).toContain("the edits made between turns");
  expect(files()).toEqual(["total\n", undefined, "kept\n"]);
  git(checkout, "gc", "--quiet", "--prune=now");
  await bot.run(thread, "redo");
  await bot.run(thread, "redo");
  expect(files()).toEqual(["new\n", "by hand\n", "kept\n"]);
  await exchange(thread, "[[say Back.]]", "Back.");
  expect(bot.model.requests.at(-1).messages.map(({ text }) => text)).toContain("Done.");
});

test.each(RUNTIMES)("%s: an undo onto the files of a stopped turn says that they are half done", async (runtime) => {
  const { bot, spawned, cardIn, read } = await startShop(runtime);
  const thread = await spawned();
  bot.owner.say(thread, "[[edit cart.txt half]] [[until never]]");
  await eventually(() => read(thread, "cart.txt") === "half\n");
  await bot.run(thread, "stop");
  await cardIn(thread, "Stopped");
  bot.owner.say(thread, "[[edit more.txt rest]] [[say Done.]]");
  await cardIn(thread, "2 files ·");

  await bot.run(thread, "undo");
  expect((await cardIn(thread, "1 file ·")).content).toMatch(/^\*\*Stopped/);
  await bot.run(thread, "redo");
  expect((await cardIn(thread, "2 files ·")).content).toMatch(/^\*\*Ready to merge/);
});

test("undo takes back a file that became a folder, a link, a mode and an agent's commit, but not the branch", async () => {
  const { bot, spawned, cardIn, folderOf } = await startShop("native", { files: { a: "a\n", "b/c": "c\n", run: "" } });
  const commit = "git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Own";
  const work = `rm -r a b; mkdir a; echo x > a/x; echo b > b; ln -s a/x link; chmod +x run; ${commit}; echo 1 > 'é *'`;
  const thread = await spawned(`[[run ${work}]] [[say Done.]]`);
  await cardIn(thread, "7 files ·");
  await bot.run(thread, "undo");
  await cardIn(thread, "No changes");
  const folder = folderOf(thread);
  expect(git(folder, "log", "--format=%s")).toBe("Own\nBegin");
  git(folder, "add", "-A");
  expect(git(folder, "diff", "--cached", "HEAD^")).toBe("");
});

test.each(RUNTIMES)(
  "%s: a discard asks, ends the worktree's sessions, and keeps the files for seven days",
  async (runtime) => {
    const { bot, spawned, cardIn, cardsIn, folderOf, checkout } = await startShop(runtime);
    const thread = await spawned("[[edit cart.txt precious]] [[say Done.]]");
    const other = await spawned("[[edit more.txt too]] [[say Done.]]", {}, { at: thread });
    const card = await cardIn(thread, "2 files ·");
    const folder = folderOf(thread);
    const question = await bot.owner.clickForReply(card, "Discard");
    expect(question.content).toContain("ends the session and 1 other in its worktree");
    await bot.owner.click(question.message, "Keep it");
    expect(existsSync(folder)).toBe(true);

    await bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
    const ref = `refs/bobbin-discarded/${basename(folder)}`;
    for (const each of [thread, other])
      await eventually(() => expect(labelsOf(cardsIn(each).at(-1))).toEqual(["Restore"]));
    expect([existsSync(folder), git(checkout, "branch", "--list", "bobbin/*")]).toEqual([false, ""]);
    expect(await bot.run(bot.general, "subagents list")).not.toContain(`<#${thread}>`);

    bot.clock.advance(6 * DAY);
    await bot.restart();
    git(checkout, "gc", "--quiet", "--prune=now");
    expect(git(checkout, "show", `${ref}:cart.txt`)).toBe("precious");
    bot.clock.advance(DAY);
    await eventually(() => git(checkout, "for-each-ref", "refs/bobbin-discarded", "refs/bobbin-snapshots") === "");
  },
);
