import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HOUR } from "../../src/base/clock.ts";
import { call, eventually, startBot } from "../support/bot.ts";
import { commitAll, createRepository, git, put, textOf } from "../workspace/fixture.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";

async function folderOf(bot, thread) {
  const [, target] = /target:(\w+)/.exec((await bot.shows(thread, "**success**")).content);
  return /Folder: `(.*)`/.exec(await bot.run(thread, "subagents info", { target }))[1];
}
const foldersOf = (bot, threads) => Promise.all(threads.map((thread) => folderOf(bot, thread)));

describe.each(RUNTIMES)("%s", (runtime) => {
  test("two sessions edit one file in their own worktrees, and the checkout stays clean", async () => {
    const { bot, spawn, open, exchange } = await startWith(runtime);
    createRepository(bot.workspace);
    const threads = [];
    for (const label of ["red", "blue"]) {
      threads.push(await spawn(`[[until go]] [[edit a.txt ${label}]] [[say Done.]]`, { label, worktree: true }));
    }
    const [red, blue] = threads;
    expect(await bot.run(red, "session diff")).toBe("No changes on `bobbin/red` yet.");
    open("go");
    for (const thread of threads) await bot.shows(thread, "**success**");
    expect((await foldersOf(bot, threads)).map((folder) => textOf(folder, "a.txt"))).toEqual(["red\n", "blue\n"]);
    expect(bot.texts(blue)[0]).toContain("Branch: `bobbin/blue`");

    commitAll(await folderOf(bot, red));
    await bot.restart();
    await exchange(red, "[[edit new.txt fresh]] [[say Added.]]", /Added\.\n-# /);
    const sent = { files: [{ name: "sent.txt", data: "not a change" }] };
    bot.owner.say(red, "[[say Read.]]", sent);
    await bot.shows(red, /Read\.\n-# /);
    const { content, files } = await bot.owner.command(red, "session diff");
    const [summary, shown] = content.split("\n```diff\n");
    expect(summary).toBe("**2 files changed**, +2 −1, on `bobbin/red`\n`a.txt` +1 −1\n`new.txt` +1 −0");
    expect(shown).toMatch(/^--- a\/a.txt\n.*\n-one\n\+red\n.*\n\+fresh\n```$/s);
    expect(git(bot.workspace, "status", "--porcelain", "--branch")).toBe("## main");
    expect(textOf(bot.workspace, "a.txt")).toBe("one\n");

    const patch = join(bot.folder, files[0].name);
    writeFileSync(patch, files[0].data);
    git(bot.workspace, "apply", patch);
    expect(["a.txt", "new.txt"].map((name) => textOf(bot.workspace, name))).toEqual(["red\n", "fresh\n"]);
  });

  test("a folder that cannot have a worktree is refused, and a label that is no branch name is mended", async () => {
    const { bot, spawnReply, spawned } = await startWith(runtime);
    const refusal = (text) => ({ ephemeral: true, content: expect.stringMatching(text) });
    expect(await spawnReply("hi", { worktree: true })).toMatchObject(refusal(/^`.*` is not a git repository.*$/));
    git(bot.workspace, "init", "--quiet");
    expect(await spawnReply("hi", { worktree: true })).toMatchObject(refusal(/has no commit.*Make a first commit\.$/));
    expect(bot.discord.threads()).toEqual([]);
    expect(await bot.run(await spawned(), "session diff")).toContain("This session has no worktree");

    createRepository(bot.workspace);
    const { content } = await spawnReply("[[say Ready.]]", { worktree: true, label: "-Fix ..the~login?" });
    expect(content.split("\n")[1]).toBe(
      "Its branch is `bobbin/fix-the-login`, as `-Fix ..the~login?` is taken or is not a valid branch name.",
    );
    await bot.shows(bot.discord.threads().at(-1).id, "**success**");
    expect(git(bot.workspace, "branch", "--list", "bobbin/*")).toContain("bobbin/fix-the-login");
  });
});

test("a child works in its parent's worktree, and archiving removes only worktrees that hold no work", async () => {
  const script = ({ prompt, last }) => {
    if (last.role === "tool") return "Done.";
    if (prompt.endsWith("delegate")) return call("sessions_spawn", { task: "write" });
    return prompt.endsWith("\nwrite") ? call("write", { path: "child.txt", content: "hello\n" }) : "Nothing to do.";
  };
  const bot = await startBot({ script, config: { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } } });
  createRepository(bot.workspace);
  const changed = await bot.spawned("delegate", { worktree: true });
  const committed = await bot.spawned("rest", { worktree: true });
  const untouched = await bot.spawned("rest", { worktree: true });
  expect(await bot.run(changed, "session diff")).toContain("`child.txt` +1 −0");
  expect(readdirSync(bot.workspace)).not.toContain("child.txt");
  put(await folderOf(bot, committed), { "b.txt": "two\n" });
  commitAll(await folderOf(bot, committed));

  const threads = [changed, committed, untouched];
  for (const thread of threads) await bot.run(thread, "unfocus");
  bot.clock.advance(HOUR);
  await eventually(async () => {
    expect((await bot.run(bot.general, "subagents list")).match(/archived/g)).toHaveLength(4);
  });
  expect((await foldersOf(bot, threads)).map(existsSync)).toEqual([true, true, false]);
});

test("a worktree stays for as long as a child that works in it is not archived", async () => {
  const script = ({ last }) =>
    last.text.endsWith("lead") ? call("sessions_spawn", { task: "part", thread: true, context: "isolated" }) : "ok";
  const bot = await startBot({ script, config: { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } } });
  createRepository(bot.workspace);
  await bot.run(bot.general, "subagents spawn", { task: "lead", worktree: true, thread: false });
  await bot.shows(bot.general, "**success**");
  const [{ id: child }] = bot.discord.threads();
  const archived = async () => (await bot.run(bot.general, "subagents list")).match(/archived/g)?.length;

  bot.clock.advance(2 * HOUR);
  await eventually(async () => (await archived()) === 1);
  expect(existsSync(await folderOf(bot, child))).toBe(true);
  await bot.run(child, "unfocus");
  bot.clock.advance(2 * HOUR);
  await eventually(async () => (await archived()) === 2);
  expect(existsSync(await folderOf(bot, child))).toBe(false);
});
