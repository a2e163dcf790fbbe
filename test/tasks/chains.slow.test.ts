import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { git, makeRepository } from "../support/repository.ts";

const check = "! grep -l wrong *.txt";
const READY_AFTER = "**Ready, after another task**";

test.each(RUNTIMES)(
  "%s: a chain of three waits across a restart, and merges in order on a base that has moved",
  async (runtime) => {
    const project = ({ folder }) => ({ check, fixAttempts: 0, setup: `basename "$PWD" >> ${folder}/set-ups` });
    const shop = await startShop(runtime, { project });
    const { bot, spawn, spawned, cardIn, exchange, read, remote, pushElsewhere } = shop;
    const first = await spawned("[[edit cart.txt wrong]] [[say One.]]", { label: "first" });
    await cardIn(first, "**Check failed**");
    const second = await spawn("[[edit cart.txt second]] [[say Two.]]", { label: "second", after: "First" });
    await cardIn(second, /Held up by another task\*\* <@.*Its card says: Check failed/s);
    const third = await spawn("[[edit tax.txt third]] [[say Three.]]", { after: "second" });
    await cardIn(third, `It starts once <#${second}> is ready`);
    expect(readFileSync(join(bot.folder, "set-ups"), "utf8")).not.toContain(shop.folderOf(second).split("/").at(-1));
    expect(shop.prompts().join()).not.toContain("Two.");

    await bot.restart();
    await exchange(first, "[[edit cart.txt first]] [[say Mended.]]", "Mended.");
    const card = await cardIn(third, READY_AFTER);
    expect(card.content).toMatch(new RegExp(`Stands on <#${second}>, and ships after it.\n1 file .*tax.txt`, "s"));
    expect(labelsOf(card)).not.toContain("Merge");
    expect(read(third, "cart.txt")).toContain("second");
    const ship = (thread, message) => bot.owner.command(thread, "ship", { message });
    expect((await ship(second, "Too soon")).content).toContain("ships only after that one has merged");

    pushElsewhere({ "other.txt": "other\n" }, "Other");
    for (const [thread, message] of [
      [first, "First"],
      [second, "Second"],
      [third, "Third"],
    ])
      await ship(thread, message);
    await bot.shows(third, "**Merged**");
    expect(git(remote, "log", "--format=%s", "--name-only", "main").split(/\n+/).join(" ")).toBe(
      "Third tax.txt Second cart.txt First cart.txt Other other.txt Begin cart.txt",
    );
    expect([first, second, third].flatMap((thread) => bot.texts(thread)).join()).not.toMatch(/Collides|conflict/);
    expect(git(shop.checkout, "for-each-ref", "refs/bobbin-stands-on")).toBe("");
    expect(bot.errors()).toEqual([]);
  },
);

test("a follower is offered the earlier task's new change, and asks once that is discarded", async () => {
  const shop = await startShop("native", { project: { check } });
  const { bot, spawn, spawned, spawnReply, cardIn, exchange, read, tap } = shop;
  const first = await spawned("[[edit a.txt one]] [[say One.]]", { label: "first" });
  const keeps = await spawn("[[edit b.txt two]] [[say Two.]]", { after: "first" });
  const drops = await spawn("[[edit c.txt three]] [[say Three.]]", { after: "first" });
  await cardIn(keeps, READY_AFTER);
  await cardIn(drops, READY_AFTER);

  await exchange(first, "[[edit a.txt changed]] [[say Changed.]]", "Changed.");
  tap(await cardIn(keeps, "That has changed since"), "Update");
  await bot.shows(keeps, "brought in the latest");
  await cardIn(keeps, /Ready, after.*ships after it\.\n1 file/s);
  expect(read(keeps, "a.txt")).toContain("changed");
  await bot.run(keeps, "review", { agent: "local/m" });
  await cardIn(keeps, "🔍 Reviewed by");

  const question = await bot.owner.clickForReply(await cardIn(first, "Ready to merge"), "Discard");
  await bot.owner.click(question.message, "Discard");
  tap(await cardIn(keeps, /Held up by another task\*\* <@.*whose change is gone/s), "Keep its change");
  const whole = await cardIn(keeps, /Ready to merge.*2 files/s);
  // The files are the same, but the review saw none of the earlier task's change.
  expect(whole.content).toContain("An earlier version was reviewed");
  expect(labelsOf(whole)).toEqual(expect.arrayContaining(["Merge", "Review"]));
  tap(await cardIn(drops, "whose change is gone"), "Go on without it");
  await cardIn(drops, /Ready to merge.*1 file/s);
  expect(read(drops, "a.txt")).toBeUndefined();

  const refusal = async (more) => (await spawnReply("Go on", more)).content;
  expect(await refusal({ after: "first" })).toContain("That task is discarded");
  expect(await refusal({ after: "nobody" })).toContain("No session within your reach here fits `nobody`");
  expect(await refusal({ after: "last", worktree: false })).toContain("`after` is for a project's tasks");
  expect(bot.errors()).toEqual([]);
});

test("a follower gets nothing of a private task or another project's, and its failure is its own", async () => {
  const config = (bot) => {
    const { checkout } = makeRepository(bot.folder, { name: "blog" });
    bot.blog = bot.discord.addChannel({ name: "blog" });
    const common = { sandbox: false, check: `basename "$PWD" >> ${bot.folder}/runs; ${check}`, fixAttempts: 0 };
    const project = (source, channel) => ({ source, channels: [channel], ...common });
    return { projects: { shop: project(join(bot.folder, "shop"), bot.general), blog: project(checkout, bot.blog) } };
  };
  const { bot, spawn, spawned, spawnReply, cardIn, read, tap } = await startShop("native", { config });
  const first = await spawned("[[say Nothing to do.]]", { label: "first" });
  const waits = await spawn("[[edit b.txt two]] [[say Two.]]", { label: "waits", after: "first" });
  await cardIn(waits, "Its card says: No changes");
  const elsewhere = await bot.owner.command(bot.blog, "subagents spawn", { task: "Go on", after: "first" });
  expect(elsewhere.content).toContain("That task belongs to `shop`, not `blog`");

  const hideout = bot.discord.addThread({ parentId: bot.general, name: "hush", private: true });
  await bot.owner.command(hideout, "focus", { target: "first" });
  await bot.owner.say(hideout, "[[edit a.txt hush]] [[say One.]]");
  await cardIn(hideout, "Ready to merge");
  const card = await cardIn(waits, "a task that has become private");
  expect(card.content).not.toMatch(new RegExp(`${hideout}|${first}`));
  expect((await spawnReply("Go on", { after: "first" })).content).toMatch(/private|within your reach/);
  tap(card, "Go on without it");
  await cardIn(waits, /Ready to merge.*1 file/s);
  expect(read(waits, "a.txt")).toBeUndefined();

  const fails = await spawn("[[edit c.txt wrong]] [[say Three.]]", { after: "waits" });
  expect((await cardIn(fails, /Check failed.*Stands on/s)).content).not.toContain("`main`");
  expect(readFileSync(join(bot.folder, "runs"), "utf8")).not.toMatch(/^base-/m);
  expect(bot.errors()).toEqual([]);
});

test("a follower that is stopped says so, and a chain outlives its middle and its first task", async () => {
  const shop = await startShop("native", { project: { check, fixAttempts: 0 } });
  const { bot, spawn, cardIn, exchange, read, tap } = shop;
  const first = await spawn("[[edit a.txt one]] [[say One.]]", { label: "first" });
  await cardIn(first, "Ready to merge");
  const second = await spawn("[[edit b.txt wrong]] [[say Two.]]", { label: "second", after: "first" });
  await cardIn(second, "**Check failed**");
  const third = await spawn("[[say Three.]]", { label: "third", after: "second" });
  await cardIn(third, "Held up by another task");
  const last = await spawn("[[say Four.]]", { after: "third" });
  await cardIn(last, "Its card says: Held up");
  await bot.run(third, "stop");
  await exchange(second, "[[edit b.txt two]] [[say Mended.]]", "Mended.");
  await cardIn(third, /\*\*Stopped\*\*.*Stands on/s);
  await cardIn(last, "Its card says: Stopped");
  await exchange(third, "[[edit c.txt three]] [[say Begun.]]", "Begun.");
  // It has been told the request that was stopped.
  expect(bot.texts(third)).toContain("Three.");
  await cardIn(third, READY_AFTER);

  const discard = async (thread) => bot.owner.click((await bot.owner.command(thread, "discard")).message, "Discard");
  await discard(second);
  tap(await cardIn(third, "whose change is gone"), "Go on without it");
  await cardIn(third, new RegExp(`Ready, after.*Stands on <#${first}>, and ships after it.\n1 file`, "s"));
  expect(["a.txt", "b.txt"].map((name) => Boolean(read(third, name)))).toEqual([true, false]);

  await discard(first);
  const question = await bot.owner.command(bot.general, "session delete", { target: "first" });
  expect((await bot.owner.click(question.message, "Delete")).content).toContain("Deleted");
  tap(await cardIn(third, "whose change is gone"), "Keep its change");
  await cardIn(third, /Ready to merge.*2 files/s);
  expect(bot.errors()).toEqual([]);
});
