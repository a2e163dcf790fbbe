import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { expect, test, vi } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { localBackend } from "../../src/transport/local.ts";
import { openWatched } from "../reliability/store.ts";
import { editingModel, labelsOf } from "../shipping/shop.ts";
import { eventually, startBot } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { reinstall } from "./installation.ts";

vi.setConfig({ testTimeout: 120_000 });

async function shopOfFormat2() {
  const config = ({ folder, general }) => ({
    projects: { shop: { source: join(folder, "shop"), channels: [general], sandbox: false, check: "true" } },
  });
  const bot = await startBot({ start: false, script: editingModel, config });
  return { bot, ...(await reinstall(bot, "format-2-tasks.json")) };
}

test("format 2's queued merges land once, and the buttons that it posted work", async () => {
  const { bot, ids, oldCard } = await shopOfFormat2();
  const [checkout, remote] = ["shop", "shop.git"].map((name) => join(bot.folder, name));
  const subjects = () => git(remote, "log", "--format=%s", "main").split("\n").reverse();
  const lastIn = (thread, wanted) =>
    eventually(() => {
      expect(bot.texts(thread).at(-1)).toMatch(wanted);
      return bot.posts(thread).at(-1);
    }, 30_000);
  /** As a client does that has missed every edit since the upgrade. */
  const tapOld = (channel, label) => bot.owner.click(oldCard(channel), label);
  function read(thread, name) {
    const [, branch] = /`(bobbin\/[^`]+)`/.exec(bot.texts(thread).at(-1));
    const folder = git(checkout, "for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`);
    return readFileSync(join(folder, name), "utf8");
  }

  await bot.start();
  for (const thread of [ids.FIRST, ids.SECOND]) await lastIn(thread, /^\*\*Merged\*\* into `main`/);
  const landed = ["Begin", "Add what was merged", "Change the cart", "Add the first", "Add the second"];
  expect(subjects()).toEqual(landed);
  // The open tasks have long been quiet, so their checks ahead come and go under the same prefix.
  await eventually(() => expect(git(checkout, "worktree", "list")).not.toContain("merge-"));

  void tapOld(ids.OPEN, "Undo");
  await eventually(() => labelsOf(bot.posts(ids.OPEN).at(-1)).includes("Redo"), 30_000);
  expect(read(ids.OPEN, "open.txt")).toBe("one\n");

  void tapOld(ids.BEHIND, "Update");
  await bot.shows(ids.BEHIND, "Done.", 2);
  await lastIn(ids.BEHIND, /`bobbin\//);
  expect(read(ids.BEHIND, "cart.txt")).toMatch(/^<{7}.*mine.*>{7}/s);
  expect(read(ids.BEHIND, "second.txt")).toBe("second\n");

  void tapOld(bot.general, "Keep 1");
  await lastIn(ids.LOSER, /^\*\*Discarded\*\*/);
  void bot.owner.submitModal(await tapOld(ids.KEPT, "Merge"), { message: "Add the winner" });
  await bot.shows(bot.general, /🏆 kept · 🚢 shipped\n✅ Check passed.*Discarded/s);

  void bot.owner.click(await lastIn(ids.DISCARDED, /^\*\*Discarded\*\* by `owner`/), "Restore");
  await lastIn(ids.DISCARDED, /^\*\*Ready to merge/);
  expect(read(ids.DISCARDED, "discarded.txt")).toBe("discarded\n");

  await bot.restart();
  bot.owner.say(ids.MERGED, "[[edit more.txt more]]");
  await lastIn(ids.MERGED, /^\*\*Ready to merge.*\n1 file/);
  expect(bot.model.requests.at(-1).raw).toContain("merged.txt");
  expect(subjects()).toEqual([...landed, "Add the winner"]);
  const mergesIn = (thread) => bot.texts(thread).filter((text) => text.includes("**Merged**")).length;
  expect([ids.MERGED, ids.FIRST, ids.SECOND, ids.KEPT].map(mergesIn)).toEqual([1, 1, 1, 1]);
  expect(await bot.run(bot.general, "usage")).toMatch(/`local\/m` · 7 tasks · 4 shipped\n.*won 1 of 1 race/);
});

test("a kill at any write of the upgrade from format 2 changes nothing of its result", async () => {
  const { bot } = await shopOfFormat2();
  async function upgraded(database) {
    const backend = await localBackend(database, systemClock, pino({ level: "silent" }));
    const records = {};
    for (const table of Object.keys(database.adapters)) {
      const rows = await database.adapters.meta.query(`SELECT key, value FROM ${table}`);
      records[table] = Object.fromEntries(rows.map(({ key, value }) => [key, JSON.parse(value).value]));
    }
    const unfinished = (await backend.store.tasks.listUnfinished()).map(({ state }) => state).sort();
    await backend.close();
    return { records, unfinished };
  }

  // A copy of the open database's files is what a kill at that moment leaves.
  const remains = [];
  const whole = await upgraded(
    await openWatched(bot.dataDir, (apply) => {
      remains.push(join(bot.folder, `kill-${remains.length}`));
      cpSync(bot.dataDir, remains.at(-1), { recursive: true, filter: (path) => !path.endsWith("worktrees") });
      return apply();
    }),
  );
  const states = Object.values(whole.records.taskRecords).map(({ state }) => state);
  expect(states.sort()).toEqual(["discarded", "merged", "open", "open", "open", "open", "shipping", "shipping"]);
  expect(whole.unfinished).toEqual(["discarded", "shipping", "shipping"]);
  expect(whole.records).toMatchObject({ meta: { format: 3 } });
  expect([whole.records.changes, whole.records.ships]).toEqual([{}, {}]);
  expect(remains.length).toBeGreaterThan(20);
  for (const dataDir of remains) expect(await upgraded(await openSqlite(dataDir)), dataDir).toEqual(whole);
});

test("format 1's worktree, which had no record of its own, becomes a task with its files", async () => {
  const bot = await startBot({ start: false, script: editingModel });
  const { ids } = await reinstall(bot, "format-1-worktree.json");
  await bot.start();
  bot.owner.say(ids.NOTES, "[[edit more.txt more]]");
  const card = await bot.shows(ids.NOTES, /^\*\*Changes made\*\*\n2 files/);
  void bot.owner.click(card, "Undo");
  await bot.shows(ids.NOTES, /^\*\*Changes made\*\*\n1 file.*notes.txt/s);
  const folder = git(bot.workspace, "for-each-ref", "--format=%(worktreepath)", "refs/heads/bobbin");
  expect(readFileSync(join(folder, "notes.txt"), "utf8")).toBe("plum\n");
  expect(existsSync(join(folder, "more.txt"))).toBe(false);
});
