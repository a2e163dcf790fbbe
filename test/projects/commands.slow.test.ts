import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { startTasks } from "../collisions/tasks.ts";
import { RUNTIMES } from "../e2e/either-runtime.ts";
import { labelsOf, startShop } from "../e2e/task-bot.ts";
import { eventually } from "../support/bot.ts";

const logOn = async ({ attachments: [file] }) => (await fetch(file.url)).text();

test("a `vitest` script ends, and a long failing run is named on the card and to the agent, with its whole log", async () => {
  const { spawned, cardIn, prompts, exchange } = await startShop("native", {
    project: { check: "npm test || { seq 20000; exit 1; }", fixAttempts: 1 },
    files: {
      ".gitignore": "node_modules",
      "package.json": JSON.stringify({ scripts: { test: `${resolve("node_modules/.bin/vitest")} --globals` } }),
      "cart.test.js": 'test("adds up", () => expect(require("fs").readFileSync("cart.txt", "utf8")).toMatch("right"));',
    },
  });
  const thread = await spawned("[[say Ready.]]");
  await exchange(thread, "[[edit cart.txt wrong]] [[say Done.]]", "Done.");
  // It runs twice, and then on the base.
  await eventually(() => prompts().join().includes("FAIL  cart.test.js > adds up"), 45_000);
  const card = await eventually(
    () => cardIn(thread, /Check failed.*FAIL {2}cart.test.js > adds up\nAssertionError/s),
    30_000,
  );
  expect(await logOn(card)).toMatch(/RUN.*adds up.*\n10000\n.*\n20000\n$/s);
});

test("`timeoutMinutes` bounds a set-up, which gets no input", async () => {
  const { bot, spawn } = await startShop("native", { project: { setup: "cat; sleep 600", timeoutMinutes: 2 } });
  const thread = await spawn("[[say Done.]]");
  const hurry = setInterval(() => bot.clock.advance(MINUTE), 200);
  onTestFinished(() => clearInterval(hurry));
  await bot.shows(thread, /set-up failed.*timed out after 2m/);
});

/** Prints a line, except in the spare checkout, which a slow run of a test leaves time for. */
const ON_A_BRANCH = "git symbolic-ref -q HEAD";

/** Its set-up installs what `requirements.txt` lists, and its check needs all of that. */
async function startInstalling(runtime) {
  const shop = await startTasks(runtime, {
    project: ({ folder }) => ({
      setup: `${ON_A_BRANCH} >> ${folder}/runs; ls docs; ! grep -H broken requirements.txt && cp requirements.txt installed`,
      check: "cmp requirements.txt installed",
      fixAttempts: 0,
    }),
    files: { ".gitignore": "installed", "requirements.txt": "old\n", "docs/a.md": "" },
  });
  return { ...shop, runs: () => readFileSync(join(shop.bot.folder, "runs"), "utf8").split("\n").length - 1 };
}

test("the set-up runs again after Update brings a new dependency, and not for other files", async () => {
  const { spawned, cardIn, tap, read, runs, bot, merge } = await startInstalling("native");
  const b = await spawned("[[edit docs/a.md text]] [[say Done.]]");
  await cardIn(b, "Check passed");
  expect(runs()).toBe(1);
  const a = await spawned("[[edit requirements.txt new]] [[say Done.]]");
  await cardIn(a, "Check passed");
  await merge(a);
  await bot.shows(a, "**Merged**");
  tap(await eventually(() => bot.posts(b).find((post) => labelsOf(post).includes("Update")) ?? false), "Update");
  await eventually(() => read(b, "installed") === "new\n");
  await cardIn(b, "Check passed");
});

test.each(RUNTIMES)(
  "%s: a set-up that the agent broke fails the check, and an undo installs again",
  async (runtime) => {
    const { bot, spawned, cardIn, exchange, read, runs } = await startInstalling(runtime);
    const thread = await spawned("[[edit requirements.txt broken]] [[say Done.]]");
    await cardIn(thread, /Check failed.*the set-up .* failed first.*requirements.txt:broken/s);
    await exchange(thread, "[[say Still here.]]", "Still here.");
    await cardIn(thread);
    expect(runs()).toBe(2);
    await bot.run(thread, "undo");
    await exchange(thread, "[[say Back.]]", "Back.");
    expect([runs(), read(thread, "installed")]).toEqual([3, "old\n"]);
  },
);

test.each(RUNTIMES)(
  "%s: a set-up that fails before a later turn is shown, and the agent hears of it",
  async (runtime) => {
    const { bot, spawned, cardIn, folderOf, prompts, exchange } = await startInstalling(runtime);
    const thread = await spawned("[[edit cart.txt right]] [[say Done.]]");
    await cardIn(thread, "Check passed");
    writeFileSync(join(folderOf(thread), "requirements.txt"), "broken by hand");
    await exchange(thread, "[[say Still here.]]", "Still here.");
    await cardIn(thread, "Check failed");
    await exchange(thread, "[[edit requirements.txt mended]] [[say Mended.]]", "Mended.");
    expect(prompts().join()).toContain("requirements.txt:broken by hand");
    expect(await logOn(await bot.shows(thread, "The set-up failed"))).toContain("broken by hand");
    await cardIn(thread, "Check passed");
  },
);

test("a check that fails in the merge's checkout shows its lines and its log", async () => {
  const { bot, spawned, cardIn, pushElsewhere, prompts } = await startShop("native", {
    project: {
      check: "test ! -e tax.txt || ! grep -q right cart.txt || { echo 'not ok 1 - adds tax'; seq 5000; exit 1; }",
    },
  });
  const thread = await spawned("[[edit cart.txt right]] [[say Done.]]");
  const card = await cardIn(thread, "Check passed");
  pushElsewhere({ "tax.txt": "" });
  await bot.owner.submitModal(await bot.owner.click(card, "Merge"), {});
  expect(await logOn(await bot.shows(thread, /in a fresh checkout.*not ok 1 - adds tax/s))).toContain("\n5000");
  await eventually(() => /latest `main`.*name the failure]\nnot ok 1 - adds tax/s.test(prompts().join()));
});
