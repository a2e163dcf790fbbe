import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { startShop } from "../e2e/task-bot.ts";
import { call, echo, eventually, gate, hang, startBot } from "../support/bot.ts";
import { git } from "../support/repository.ts";
import { deleteHere, tablesWith } from "./helpers.ts";

test("removes the transcript, files, schedules and index entries after a confirmation; spend stays", async () => {
  const script = (request) => {
    if (request.prompt.includes("forever")) return hang();
    return request.prompt.includes("spill") && request.last.role === "user"
      ? call("read", { path: "long.txt" })
      : echo(request);
  };
  const bot = await startBot({
    script,
    config: { agents: { defaults: { contextLimits: { toolResultMaxChars: 1000 } } } },
  });
  writeFileSync(join(bot.workspace, "long.txt"), "a line\n".repeat(1000));
  const kept = await bot.spawned("walrus", { label: "Kept" });
  const thread = await bot.spawned("aardvark spill", { label: "Gone" });
  bot.owner.say(thread, "forever", { files: [{ name: "notes.txt", data: "aardvark" }] });
  await eventually(() => bot.model.requests.some(({ prompt }) => prompt.includes("forever")));
  await bot.run(thread, "schedule add", { task: "aardvark", when: "1h" });
  const scratch = () => ["files", "results"].flatMap((name) => readdirSync(join(bot.workspace, ".openclaw", name)));
  expect(scratch()).toHaveLength(2);
  expect(await bot.run(bot.general, "search", { query: "aardvark" })).toContain("**Gone**");
  const spend = async () => Number(/People today.*?\$([\d.]+)/s.exec(await bot.run(bot.general, "usage"))[1]);
  const spent = await spend();

  const asked = await bot.owner.command(thread, "session delete");
  expect(asked.content).toContain("Delete **Gone**?");
  expect((await bot.owner.click(asked.message, "Keep it")).content).toBe("Nothing was deleted.");
  expect(await deleteHere(bot.owner, thread)).toBe("Deleted.");
  await bot.shows(thread, "deleted this session");

  expect(scratch()).toEqual([]);
  expect(await bot.run(bot.general, "subagents list")).not.toContain("Gone");
  // The call that was stopped is paid for too.
  expect(await spend()).toBeGreaterThan(spent);
  bot.owner.say(kept, "still here");
  await bot.shows(kept, "echo: still here");
  await bot.stop();
  expect(await tablesWith(bot, "aardvark")).toEqual([]);
  expect(await tablesWith(bot, btoa("aardvark"))).toEqual([]);
  expect(await tablesWith(bot, "walrus")).toEqual(["entries", "sessions", "tasks", "text_passages", "text_terms"]);
});

test("is for whoever may unfocus it, and a DM's conversation starts afresh", async () => {
  const bot = await startBot({ start: false });
  const [ann, bob] = ["ann", "bob"].map((name) => bot.discord.addPerson(name));
  bot.configure({ channels: { discord: { allowFrom: [ann.id, bob.id] } } });
  await bot.start();
  const thread = await bot.spawned("hello", { label: "Hers" }, { by: ann });
  expect((await bob.command(thread, "session delete")).content).toContain(`Only <@${ann.id}>`);
  await ann.command(thread, "unfocus");
  expect((await bob.command(bot.general, "session delete", { target: "hers" })).content).toContain(`Only <@${ann.id}>`);
  expect(await deleteHere(ann, bot.general, { target: "hers" })).toBe("Deleted.");

  bob.say(bob.dm(), "aardvark");
  await bot.shows(bob.dm(), "echo: aardvark");
  expect(await deleteHere(bob, bob.dm())).toBe("Deleted.");
  bob.say(bob.dm(), "anew");
  await bot.shows(bob.dm(), "echo: anew");
  expect(bot.model.requests.at(-1).raw).not.toContain("aardvark");
});

test("a sub-agent goes on in its thread once its parent is deleted", async () => {
  const script = (request) =>
    request.prompt.endsWith("delegate") && request.last.role === "user"
      ? call("sessions_spawn", { task: "help", label: "Child", thread: true })
      : echo(request);
  const bot = await startBot({ script, config: { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } } });
  const parent = await bot.spawned("delegate");
  const child = bot.discord.threads().find(({ name }) => name === "Child").id;
  expect(await deleteHere(bot.owner, parent)).toBe("Deleted.");
  bot.owner.say(child, "alone");
  await bot.shows(child, /echo: alone\n-# /);
  expect(await bot.run(child, "session status")).toContain("**Child** · idle");
});

test("a deletion that a crash cut short is finished at the next start", async () => {
  const bot = await startBot({ start: false, expectErrors: true });
  async function openDatabase(dataDir) {
    const database = await openSqlite(dataDir);
    database.adapters.entries.deleteMany = () => void bot.stop() ?? hang();
    return database;
  }
  await bot.start({ openDatabase });
  const thread = await bot.spawned("aardvark");
  void deleteHere(bot.owner, thread).catch(() => "The bot is gone before it replies.");
  await eventually(() => !bot.discord.gateway.connected);
  await bot.stop();
  expect(await tablesWith(bot, "aardvark")).toContain("entries");
  await bot.start();
  await eventually(async () => (await tablesWith(bot, "aardvark")).length === 0);
});

test("a session that is deleted while it is being indexed leaves nothing in the index", async () => {
  const bot = await startBot({ start: false });
  const [read, deleted] = [gate(), gate()];
  async function openDatabase(dataDir) {
    const database = await openSqlite(dataDir);
    const { apply } = database.textIndex;
    database.textIndex.apply = (changes) => void read.open() ?? deleted.opened.then(() => apply(changes));
    return database;
  }
  await bot.start({ openDatabase });
  const thread = await bot.spawned("aardvark");
  const searching = bot.run(bot.general, "search", { query: "aardvark" });
  await read.opened;
  expect(await deleteHere(bot.owner, thread)).toBe("Deleted.");
  deleted.open();
  expect(await searching).toContain("No session");
  await eventually(async () => (await tablesWith(bot, "aardvark")).length === 0);
});

test("retention.days deletes old archived sessions, but no unshipped work, as /session delete does not", async () => {
  const { bot, checkout, folderOf, spawned } = await startShop("native", { config: { retention: { days: 3 } } });
  const other = bot.discord.addChannel({ name: "other" });
  const dirty = await spawned("hello", { label: "Dirty" });
  const folder = folderOf(dirty);
  writeFileSync(join(folder, "work.txt"), "not shipped");
  expect(await bot.run(dirty, "session delete")).toContain("that is not merged");
  const threads = [dirty];
  for (const label of ["Old", "Scheduled", "Resumed"])
    threads.push(await bot.spawned("hello", { label }, { at: other }));
  await bot.run(threads[2], "schedule add", { task: "later", when: "30d" });
  for (const thread of threads) await bot.run(thread, "unfocus");
  const listed = () => bot.run(other, "subagents list");
  bot.clock.advance(2 * HOUR);
  await eventually(async () => (await listed()).match(/ · archived/g)?.length === 4);
  await bot.run(threads[3], "focus", { target: "resumed" });
  await bot.run(threads[3], "session idle", { duration: "off" });

  const sweeps = () => bot.logs.filter(({ msg }) => msg.includes("Went through"));
  bot.clock.advance(2 * DAY);
  expect(await listed()).toContain("**Old**");
  bot.clock.advance(DAY + MINUTE);
  await eventually(() => sweeps().length > 0);
  expect(sweeps()).toMatchObject([{ deleted: 1, kept: 3 }]);
  expect(await listed()).not.toContain("**Old**");
  expect(await listed()).toContain("**Resumed** · idle");
  expect(existsSync(join(folder, "work.txt"))).toBe(true);

  // Once it is merged, the worktree goes with its session.
  git(folder, "add", ".");
  git(folder, "commit", "-m", "Work");
  git(checkout, "merge", git(folder, "rev-parse", "HEAD"));
  bot.clock.advance(DAY);
  await eventually(() => sweeps().length > 1);
  expect(await listed()).not.toContain("**Dirty**");
  expect(existsSync(folder)).toBe(false);
});
