import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Life } from "../reliability/life.ts";
import { shellGate } from "../shipping/shop.ts";
import { eventually } from "../support/bot.ts";
import { startForgeShop } from "./shop.ts";

const PATIENCE = 40_000;

/** A shop whose Bobbin can die during an act, and then starts again. */
async function startMortalShop(options) {
  const shop = await startForgeShop("github", { ...options, project: { check: undefined }, start: false });
  const mortal = { ...shop, deaths: [] };
  async function beginLife() {
    mortal.fate = { at: "nothing" };
    mortal.life = new Life(shop.bot, mortal.fate);
    await mortal.life.begin();
  }
  mortal.isQuiet = async () => {
    const { database } = mortal.life;
    const operations = await database.sql("SELECT key FROM taskRecords WHERE value ->> '$.value.operation' NOTNULL");
    return operations.length === 0 && !(await database.hasOpenWork());
  };
  mortal.revive = async () => {
    await mortal.life.bury();
    await beginLife();
  };
  /** Dies at the nth write to those tables before `isDone`. Gives the write. */
  mortal.diesDuring = async (nth, tables, act, isDone) => {
    const { life, fate } = mortal;
    await eventually(mortal.isQuiet, PATIENCE);
    Object.assign(fate, { at: "write", nth, tables });
    await life.unlessDead(act());
    await eventually(async () => life.isDead || ((await isDone()) && (await mortal.isQuiet())), PATIENCE);
    fate.at = "nothing";
    if (life.diedAt) mortal.deaths.push(life.diedAt);
    // Also if it has survived, since a life counts its writes only once.
    await mortal.revive();
    return life.diedAt;
  };
  await beginLife();
  return mortal;
}

test("at whichever write Bobbin dies, one pull request opens, and its merge ends the task", async () => {
  const shop = await startMortalShop();
  const { bot, forge } = shop;
  for (let nth = 1, hasDied = true; hasDied; nth++) {
    const thread = await shop.task(`[[edit cart.txt version ${nth}]]`);
    const open = () => bot.run(thread, "ship", { how: "pr", message: `Ship ${nth}` });
    const opening = await shop.diesDuring(nth, ["taskRecords", "pullRequests"], open, () =>
      shop.count(thread, "Opened"),
    );
    // The first write only keeps the message. It died before it had taken the request, and never said that it had.
    if (nth === 1) await open();
    await eventually(shop.isQuiet, PATIENCE);
    await shop.card(thread, "Merge", "Pull request");
    expect([forge.pulls().length, shop.count(thread, "**Opened**")]).toEqual([nth, 1]);
    expect(forge.git("rev-list", "--count", `origin/main..${await shop.head()}`)).toBe("1");

    const isOver = async () => (await shop.life.database.rowsIn("pullRequests")) === 0;
    const tables = ["pullRequests", "taskRecords", "bindings", "shipments"];
    const merging = await shop.diesDuring(nth, tables, () => shop.tap(thread, "Merge"), isOver);
    // It died before it had asked the forge.
    if (nth === 1 && (await shop.pull()).state === "open") await shop.tap(thread, "Merge");
    await eventually(async () => {
      const story = [`${nth}: ${merging}`, ...bot.texts(thread)].join("\n---\n");
      expect([await isOver(), await shop.isQuiet()], story).toEqual([true, true]);
    }, PATIENCE);
    await shop.shows(thread, "**Merged**");
    expect([shop.count(thread, "**Merged**"), shop.count(thread, "Discarded"), shop.worktrees()]).toEqual([1, 0, []]);
    expect(await shop.life.database.rowsIn("shipments")).toBe(2 * nth);
    expect(bot.texts(thread).join()).not.toMatch(/Not sent|no longer follows|\*\*Pushed/);
    hasDied = Boolean(opening || merging);
  }
  expect(shop.deaths.length).toBeGreaterThan(12);
  await shop.life.bury();
}, 900_000);

test("at whichever write Bobbin dies, a comment wakes the session once and its fix is pushed once", async () => {
  const shop = await startMortalShop({ forge: { autoPush: true } });
  const { bot, forge } = shop;
  const thread = await shop.opened();
  for (let nth = 1; shop.deaths.length === nth - 1; nth++) {
    // A person's word has the attempts count anew.
    const answers = shop.count(thread, "Done.");
    bot.owner.say(thread, "Go on");
    await shop.shows(thread, "Done.", answers + 1);
    await shop.polls(1, 0);
    const comment = () => forge.comment("maintainer", `[[edit cart.txt version ${nth}]]`);
    const isPushed = () => shop.count(thread, "By `autoPush`") === nth;
    await shop.diesDuring(nth, ["pullRequests", "taskRecords"], comment, isPushed);
    await eventually(async () => isPushed() && (await shop.isQuiet()), PATIENCE);
    expect(await shop.onBranch("cart.txt")).toBe(`version ${nth}`);
    expect(forge.git("rev-list", "--count", `origin/main..${await shop.head()}`)).toBe(`${nth + 1}`);
    expect([shop.count(thread, "left 1 comment"), shop.count(thread, "Done.")]).toEqual([nth, answers + 2]);
  }
  expect(shop.deaths.length).toBeGreaterThan(7);
  await shop.life.bury();
}, 900_000);

test("a death just after the forge has taken the push, the pull request or the merge repeats none", async () => {
  const shop = await startMortalShop();
  const { bot, forge } = shop;
  const thread = await shop.task();
  const [gate, hook] = [shellGate(), join(forge.ownUrl, "hooks", "post-receive")];
  writeFileSync(hook, `#!/bin/sh\n${gate.line}\n`);
  chmodSync(hook, 0o755);
  let revived: Promise<void> | undefined;
  const dieAt = (verb) => (route) => {
    if (!route.startsWith(verb)) return undefined;
    revived = shop.revive();
    return "lose-response";
  };
  await bot.run(thread, "ship", { how: "pr", message: "Mend the total" });
  await gate.reached();
  forge.double.intercept = dieAt("POST");
  rmSync(hook);
  const reviving = shop.revive();
  gate.open();
  await reviving;
  await eventually(() => revived !== undefined, PATIENCE);
  await revived;

  forge.double.intercept = dieAt("PUT");
  await shop.tap(thread, "Merge", undefined, "Pull request");
  await shop.shows(thread, "**Merged**");
  await revived;
  expect(forge.double.requests.filter(({ route }) => /^(POST|PUT)/.test(route))).toEqual([]);
  expect([forge.pulls().length, forge.git("rev-list", "--count", await shop.head())]).toEqual([1, "2"]);
  expect([shop.count(thread, "**Opened**"), shop.count(thread, "Approved by <@")]).toEqual([1, 2]);
  await shop.life.bury();
});

test("at whichever write Bobbin dies while a follower moves onto the base, its pull request opens", async () => {
  const shop = await startMortalShop();
  const { bot, forge } = shop;
  // The first two writes only take the request.
  const writes = [3, 4, 5, 6, 7, 8];
  for (const nth of writes) {
    const first = await shop.opened(`[[edit cart.txt version ${nth}]]`);
    const thread = await bot.spawn(`[[edit tax.txt version ${nth}]]`, { after: `<#${first}>` });
    await shop.shows(thread, "Ready, after another task");
    await shop.tap(first, "Merge");
    await shop.card(thread, "Open PR", "has moved");
    const open = () => bot.run(thread, "ship", { how: "pr", message: `Ship ${nth}` });
    await shop.diesDuring(nth, ["taskRecords"], open, () => shop.count(thread, "**Opened**"));
    await shop.card(thread, "Merge", "Pull request");
    expect(forge.git("diff", "--name-only", "origin/main", await shop.head())).toBe("tax.txt");
    await shop.tap(thread, "Merge");
    await shop.shows(thread, "**Merged**");
  }
  expect(shop.deaths).toHaveLength(writes.length);
  await shop.life.bury();
}, 900_000);
