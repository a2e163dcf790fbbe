import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { QUIET_MS } from "../../src/tasks/evidence.ts";
import { eventually } from "../support/bot.ts";
import { inQueue, shellGate, startShop } from "./shop.ts";

/** `runs` tells the checks in a clean checkout apart by their priority. */
async function start({ line = "true", project = {}, ...options } = {}) {
  const shop = await startShop({ ...options, start: false });
  const { bot, checkout } = shop;
  const log = join(bot.folder, "runs");
  writeFileSync(log, "");
  writeFileSync(join(checkout, "settings.ini"), "one");
  const entry = { source: checkout, channels: [bot.general], sandbox: false, copy: ["settings.ini"], fixAttempts: 0 };
  const check = inQueue(`${project.sandbox ? "" : `nice >> ${log}; `}${line}`);
  bot.configure({ projects: { shop: { ...entry, check, ...project } } });
  await bot.start();
  const list = (folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []);
  const results = () =>
    list(join(bot.dataDir, "sandbox/sessions"))
      .flatMap((folder) => list(join(folder, "check-results")))
      .filter((path) => path.endsWith(".json"));
  return {
    ...shop,
    results,
    runs: () =>
      readFileSync(log, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((nice) => (nice === "19" ? "ahead" : "queue")),
    async checkedAhead(total) {
      bot.clock.advance(QUIET_MS);
      await eventually(() => expect(results()).toHaveLength(total));
    },
  };
}

const files = { "cart.txt": "total\n", ".gitignore": "settings.ini\n" };

test("Merge only pushes what was checked ahead, after a restart and a move of the base, until an input changes", async () => {
  const { bot, checkout, task, tapMerge, runs, checkedAhead, results, subjects } = await start({ files });
  const [first, second] = [await task("a.txt", "a"), await task("b.txt", "b")];
  await checkedAhead(2);
  await bot.restart();
  await tapMerge(first.card, "Add a");
  await bot.shows(first.thread, "**Merged**");
  // The base has moved under the second.
  await eventually(() => expect(results()).toHaveLength(3));
  expect(runs()).toEqual(["ahead", "ahead", "ahead"]);

  writeFileSync(join(checkout, "settings.ini"), "two");
  await tapMerge(second.card, "Add b");
  await bot.shows(second.thread, "**Merged**");
  expect(runs()).toEqual(["ahead", "ahead", "ahead", "queue"]);
  expect(subjects()).toEqual(["Add b", "Add a", "Begin"]);
  expect(bot.errors()).toEqual([]);
});

test("a message calls a check ahead off, and a tap waits for the one that is under way", async () => {
  const gate = shellGate();
  const { bot, task, edit, tapMerge, runs, results, worktrees, onBase } = await start({ files, line: gate.line });
  const { thread } = await task("a.txt", "a");
  bot.clock.advance(QUIET_MS);
  await gate.reached();
  const card = await edit(thread, "a.txt", "b");
  await eventually(() => expect(worktrees().filter((path) => path.includes("/merge-"))).toEqual([]));
  expect(results()).toEqual([]);

  bot.clock.advance(QUIET_MS);
  await eventually(() => expect(runs()).toHaveLength(2));
  await tapMerge(card, "Add a");
  await bot.shows(thread, "**In the merge queue**");
  gate.open();
  await bot.shows(thread, "**Merged**");
  expect(runs()).toEqual(["ahead", "ahead"]);
  expect(onBase("a.txt")).toBe("b");
});

test("the card tells of a failure on a newer base, and Merge checks again", async () => {
  const { bot, task, tapMerge, runs, checkedAhead, pushElsewhere, subjects } = await start({
    files,
    line: "test ! -e b.txt",
  });
  const { thread } = await task("a.txt", "a");
  await checkedAhead(1);
  pushElsewhere({ "b.txt": "b\n" }, "Add b");
  bot.clock.advance(5 * MINUTE);
  const card = await bot.shows(thread, "⚠️ The check failed in a fresh checkout on `main`: exit code 1.");
  await tapMerge(card, "Add a");
  await bot.shows(thread, "the check fails on top of the latest `main`");
  expect(runs().slice(0, 3)).toEqual(["ahead", "ahead", "queue"]);
  expect(subjects()).toEqual(["Add b", "Begin"]);
});

test("a confined check that reads the commit's message judges the one that was typed", async () => {
  const { bot, task, tapMerge, checkedAhead, subjects } = await start({
    files,
    line: "! git log -1 --format=%s | grep WIP",
    project: { sandbox: true },
  });
  const { thread, card } = await task("a.txt", "a");
  await checkedAhead(1);
  await tapMerge(card, "WIP");
  await bot.shows(thread, "the check fails on top of the latest `main`");
  expect(subjects()).toEqual(["Begin"]);
});
