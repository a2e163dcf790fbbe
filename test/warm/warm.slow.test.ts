import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { Life } from "../reliability/life.ts";
import { cardsOf } from "../shipping/shop.ts";
import { call, eventually } from "../support/bot.ts";
import { startProject } from "../support/project.ts";
import { git } from "../support/repository.ts";

const SETUP = [
  "mkdir -p ~/.cache deps",
  // What a download would put in the cache differs each time.
  "{ test -e ~/.cache/package || date +%N > ~/.cache/package; }",
  "cp ~/.cache/package deps/package",
  "echo $HOME > deps/home",
  "date +%N > deps/run",
  "echo locked > deps.lock",
].join(" && ");

async function startWarm(project, options) {
  const shop = await startProject({
    files: { "cart.txt": "total\n", ".gitignore": "deps\nnotes\n" },
    project,
    script: ({ prompt, last }) =>
      last.role === "tool"
        ? `Saw ${last.text}`
        : call("exec", { command: [...prompt.matchAll(/run: (.*)/g)].at(-1)[1] }),
    ...options,
  });
  const { bot } = shop;
  const record = join(bot.dataDir, "warm/shop/spare.json");
  const spare = () => (existsSync(record) ? JSON.parse(readFileSync(record, "utf8")) : undefined);
  const folders = () => readdirSync(join(bot.dataDir, "worktrees")).filter((name) => /^\w{12}$/.test(name));
  return {
    ...shop,
    spare,
    folders,
    /** A confined set-up and check can outlast the usual patience on a busy machine. */
    shows: (thread, wanted) =>
      bot.discord.waitFor(
        () => bot.posts(thread).find(({ content }) => wanted.test?.(content) ?? content.includes(wanted)),
        40_000,
      ),
    pathOf: (name, ...rest) => join(bot.dataDir, "worktrees", name, ...rest),
    read: (name, file) => readFileSync(join(bot.dataDir, "worktrees", name, file), "utf8").trim(),
    async nextSpare(state, former) {
      bot.clock.advance(5 * MINUTE);
      await eventually(() => spare()?.state === state && spare().name !== former?.name);
      return spare();
    },
  };
}

test("a task takes the spare, shares only the base's caches, and gives its space back", async () => {
  const check = "! grep -q poison ~/.cache/package deps/package || test -e deps/mine; r=$?; date +%N > built; exit $r";
  const shop = await startWarm({ setup: `${SETUP} && touch notes`, check });
  const { bot, shows, startTask, folders, read, pathOf, checkout, remote } = shop;
  const first = await startTask("run: echo poison | tee ~/.cache/package deps/mine; echo 1 > cart.txt");
  const card = await shows(first, /Ready to merge.*1 file ·.*Check passed/s);

  const spare = await shop.nextSpare("ready");
  const cold = folders().find((name) => name !== spare.name);
  const [run, downloaded] = [read(spare.name, "deps/run"), read(cold, "deps/package")];
  expect(read(spare.name, "deps/package")).toBe(downloaded);
  // The check ahead has a branch too, while it runs.
  expect(git(checkout, "branch", "--list", "bobbin/*").match(/bobbin\/(?!merge-)/g)).toHaveLength(1);

  const line = "run: cat ~/.cache/package; test $(cat deps/home) = $HOME && git branch --show-current; cat deps/run";
  const threads = await Promise.all([startTask(line), startTask(line)]);
  const seen = await Promise.all(threads.map(async (thread) => (await shows(thread, "Saw")).content));
  for (const text of seen) expect(text).toMatch(new RegExp(`${downloaded}\nbobbin/run-cat`));
  expect(seen.filter((text) => text.includes(run))).toHaveLength(1);
  for (const thread of threads) await shows(thread, "**No changes**");

  // The merge's check would fail on the first task's cache.
  await bot.owner.submitModal(await bot.owner.click(card, "Merge"), { message: "Count" });
  await shows(first, "**Merged**");
  expect(git(remote, "ls-tree", "-r", "--name-only", "main")).toBe(".gitignore\ncart.txt");

  expect(existsSync(pathOf(cold, "notes"))).toBe(true);
  bot.clock.advance(2 * HOUR);
  await eventually(() => !existsSync(pathOf(cold, "notes")));
  const merged = git(remote, "rev-parse", "main");
  await eventually(() => expect(shop.spare()).toMatchObject({ state: "ready", commit: merged }));
  expect(existsSync(pathOf(spare.name, "deps"))).toBe(true);

  bot.clock.advance(3 * DAY);
  await eventually(() => !existsSync(pathOf(spare.name, "deps")));
  expect(read(cold, "deps/mine")).toBe("poison");
  const warm = threads[seen.findIndex((text) => text.includes(run))];
  await shows(warm, "it was idle");
  bot.owner.say(warm, "run: echo mine >> deps.lock");
  await bot.owner.click(await shows(warm, "Tap Resume"), "Resume");
  await shows(warm, /Ready to merge.*`deps.lock`/s);
  expect(read(spare.name, "deps/package")).toBe(downloaded);
});

test("the spare follows the base, is not retried after a failure, and goes after a week", async () => {
  const shop = await startWarm({ setup: `${SETUP} && ! test -e broken` });
  const { bot, shows, startTask, folders, pushElsewhere, spare, nextSpare } = shop;
  await shows(await startTask("run: true"), "**No changes**");
  const outdated = await nextSpare("ready");
  pushElsewhere({ broken: "" });
  const failed = await nextSpare("failed", outdated);
  await eventually(() => folders().length === 1);
  bot.clock.advance(5 * MINUTE);
  await bot.run(bot.general, "project list");
  expect(spare()).toEqual(failed);

  bot.clock.advance(7 * DAY);
  await eventually(() => {
    // A look that was under way sets its next one only as it ends.
    bot.clock.advance(5 * MINUTE);
    return !existsSync(join(bot.dataDir, "warm/shop"));
  });
  expect(readdirSync(join(bot.dataDir, "sandbox/seeds"))).toEqual([]);
});

test("a spare that git has forgotten or a queued task holds is replaced, and that task is set up on its new base", async () => {
  function script({ prompt, last }) {
    if (last.role === "tool") return `Saw ${last.text}`;
    if (prompt.includes("second")) return call("read", { path: "deps/built" });
    return call("exec", { command: "touch deps/begun; sleep 600", timeout: 3600 });
  }
  const { bot, shows, startTask, nextSpare, pushElsewhere, checkout, read, folders, pathOf } = await startWarm(
    { setup: "mkdir deps && cp cart.txt deps/built" },
    { script, config: { agents: { defaults: { subagents: { maxChildrenPerAgent: 1 } } } } },
  );
  const first = await startTask("first");
  await eventually(() => folders().some((name) => existsSync(pathOf(name, "deps/begun"))));
  const forgotten = await nextSpare("ready");
  rmSync(join(checkout, ".git/worktrees", forgotten.name), { recursive: true });
  const taken = await nextSpare("ready", forgotten);

  const queued = await startTask("second");
  await shows(queued, "**Queued, next to start**");
  await nextSpare("ready", taken);
  expect(read(taken.name, "deps/built")).toBe("total");

  pushElsewhere({ "cart.txt": "newer\n" });
  await bot.run(first, "stop");
  expect((await shows(queued, "Saw")).content).toContain("newer");
  expect(read(taken.name, "deps/built")).toBe("newer");
  await shows(queued, "**No changes**");
  expect(bot.texts(queued).join()).not.toContain("failed");
});

test("a tracked file that the set-up rewrites joins a change only when it follows from that change", async () => {
  const files = {
    "cart.txt": "total\n",
    "package.json": "one\n",
    "app.lock": "old\n",
    "stale.txt": "",
    ".gitignore": "deps\n",
  };
  const setup = "sed s/^/for-/ package.json > app.lock; rm -f stale.txt";
  const { bot, shows, startTask, pushElsewhere, remote } = await startWarm(
    { setup, check: "true", sandbox: false },
    { files, config: { tools: { exec: { ask: "off" } } } },
  );
  const { mergeable, tapMerge } = cardsOf(bot);
  const thread = await startTask("run: echo 1 > cart.txt");
  const ask = (line) => mergeable(thread, bot.owner.say(thread, `run: ${line}`).id);
  const card = await mergeable(thread);
  expect(card.content).toContain("1 file ·");

  pushElsewhere({ "package.json": "two\n", "app.lock": "older\n" });
  await tapMerge(card, "Count");
  await shows(thread, "**Merged**");
  expect((await ask("echo 2 > cart.txt")).content).toContain("1 file ·");
  await tapMerge(await ask("echo three > package.json"), "Depend");
  await bot.shows(thread, "**Merged**", 2);
  expect(git(remote, "show", "--format=", "--name-only", "main")).toBe("app.lock\ncart.txt\npackage.json");
  expect(git(remote, "show", "main:app.lock")).toBe("for-three");
  expect(bot.texts(thread).join()).not.toContain("overwrites");
});

test("a task that crashes as it takes the spare keeps it, and no other task gets it", async () => {
  const { bot, shows, startTask, nextSpare, spare, read } = await startWarm({ setup: SETUP });
  await shows(await startTask("run: true"), "**No changes**");
  const taken = await nextSpare("ready");
  const run = read(taken.name, "deps/run");
  await bot.stop();

  const line = "run: git branch --show-current; cat deps/run ~/.cache/package";
  let first = "";
  for (const table of ["spawns", "taskRecords"]) {
    const life = new Life(bot, { at: "write", nth: 1, tables: [table] });
    await life.begin();
    first ||= bot.owner.say(bot.general, `${bot.mention} ${line}`).id;
    await eventually(() => life.isDead);
    await life.bury();
  }
  // As if the second crash had come just before the hand-over's last step.
  writeFileSync(join(bot.dataDir, "warm/shop/spare.json"), JSON.stringify(taken));
  const last = new Life(bot);
  onTestFinished(() => last.bury());
  await last.begin();
  const second = await startTask(line);
  expect((await shows(first, "Saw")).content).toMatch(
    new RegExp(`bobbin/run-git.*\n${run}\n${read(taken.name, "deps/package")}`),
  );
  expect((await shows(second, "Saw")).content).not.toContain(run);
  await shows(first, "**No changes**");
  expect(spare()?.name).not.toBe(taken.name);
  expect(bot.errors()).toEqual([]);
});
