import { PermissionFlagsBits as Permission } from "discord-api-types/v10";
import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/base/clock.ts";
import { echo, eventually, gate, startBot } from "../support/bot.ts";

const withTimers = (threadBindings) => ({ channels: { discord: { threadBindings } } });
const isBound = async (bot, thread) => (await bot.run(bot.general, "subagents list")).includes(`<#${thread}>`);
const untilUnbound = (bot, thread) => eventually(async () => !(await isBound(bot, thread)));
const lastWords = (bot) => bot.model.requests.map(({ prompt }) => prompt.split("\n").at(-1));

/** A bot whose model holds back its answer to "slow" until `release` is called. */
async function startSlowBot(config) {
  const held = gate();
  const script = async (request) => {
    if (request.prompt.includes("slow")) await held.opened;
    return echo(request);
  };
  const bot = await startBot({ script, config });
  const isThinking = (times = 1) => eventually(() => lastWords(bot).filter((text) => text === "slow").length >= times);
  return { bot, release: held.open, isThinking };
}

test("an idle thread is unbound at its deadline, once, and Resume works after a restart", async () => {
  const bot = await startBot();
  const thread = await bot.spawned("first");
  bot.clock.advance(24 * HOUR - MINUTE);
  expect(await isBound(bot, thread)).toBe(true);
  await bot.restart();
  bot.clock.advance(MINUTE);
  const notice = await bot.shows(thread, "unbound: it was idle for 24h");
  const stale = structuredClone(notice);
  await untilUnbound(bot, thread);

  await bot.restart();
  bot.owner.say(thread, "to nobody");
  expect(await isBound(bot, thread)).toBe(false);
  bot.discord.archiveThread(thread);
  await bot.owner.click(notice, "Resume");
  expect(notice).toMatchObject({ components: [], content: expect.stringContaining("Resumed by") });
  expect((await bot.owner.clickForReply(stale, "Resume")).content).toContain("lapsed");

  // A start reads the latest messages again, and must not take one from before the Resume.
  await bot.restart();
  bot.owner.say(thread, "second");
  await bot.shows(thread, /echo:.* second/);
  expect(bot.model.requests.at(-1).messages.map(({ text }) => text.split("\n").at(-1))).toEqual([
    "first",
    "echo: first",
    "second",
  ]);
  expect(bot.model.requests.at(-1).raw).not.toContain("to nobody");
  expect(bot.texts(thread).filter((text) => text.includes("is unbound"))).toHaveLength(1);
});

test("idle time never runs out during a turn, and counts from its end", async () => {
  const { bot, release, isThinking } = await startSlowBot(withTimers({ idleHours: 1 / 120 }));
  const thread = await bot.spawned();
  const witness = await bot.spawned();
  await bot.run(thread, "session idle", { duration: "1m" });
  bot.owner.say(thread, "slow");
  await isThinking();
  bot.clock.advance(1.5 * MINUTE);
  await bot.shows(witness, "is unbound");
  expect(await isBound(bot, thread)).toBe(true);

  await bot.run(thread, "session idle", { duration: "10m" });
  release();
  await bot.shows(thread, "echo: slow");
  await eventually(async () => (await bot.run(thread, "session status")).includes("idle (success)"));
  bot.clock.advance(9 * MINUTE);
  expect(await isBound(bot, thread)).toBe(true);
  bot.clock.advance(MINUTE);
  await bot.shows(thread, "idle for 10m");
});

test("max-age unbinds during a turn, which still delivers", async () => {
  const { bot, release, isThinking } = await startSlowBot(withTimers({ maxAgeHours: 1 / 60 }));
  const thread = await bot.spawn("slow");
  await isThinking();
  bot.clock.advance(MINUTE);
  await bot.shows(thread, "reached its max-age of 1m");
  release();
  await bot.shows(thread, "echo: slow");
  await bot.shows(thread, "**success**");
  expect(await isBound(bot, thread)).toBe(false);
});

test("a message sent in time while the bot was down is answered, though the deadline has passed", async () => {
  const bot = await startBot();
  const [written, silent] = [await bot.spawned(), await bot.spawned()];
  await bot.stop();
  bot.owner.say(written, "in time");
  bot.discord.archiveThread(written);
  bot.clock.advance(25 * HOUR);
  await bot.start();
  await bot.shows(written, "echo: in time");
  await bot.shows(silent, "is unbound");
  expect(await isBound(bot, written)).toBe(true);
});

test("the nearest timer wins, and a changed default moves the bindings that have no override", async () => {
  const bot = await startBot();
  const manager = bot.discord.addPerson("manager", { permissions: Permission.ManageGuild });
  const [own, plain] = [await bot.spawned(), await bot.spawned()];
  const far = await bot.spawned("far", {}, { at: bot.discord.addChannel({ name: "far" }) });
  const idle = async (channel, options) => (await manager.command(channel, "session idle", options)).content;

  const shown = await idle(own);
  expect(shown).toContain("**24h** (from the config)");
  expect(Math.round((/<t:(\d+):R> \(idle\)/.exec(shown)[1] * 1000 - bot.clock.now()) / HOUR)).toBe(24);
  await idle(own, { duration: "3h", scope: "server" });
  await idle(bot.general, { duration: "2h" });
  expect(await idle(own, { duration: "off" })).toContain("unbinds: never");

  await bot.restart();
  expect(await idle(own)).toContain("**off** (set for the thread)");
  expect(await idle(plain)).toContain("**2h** (set for the channel)");
  expect(await idle(far)).toContain("**3h** (set for the server)");
  bot.clock.advance(2 * HOUR);
  await bot.shows(plain, "idle for 2h");
  expect(await isBound(bot, far)).toBe(true);
  await idle(far, { duration: "1h", scope: "server" });
  await bot.shows(far, "idle for 1h");
  expect(await isBound(bot, own)).toBe(true);
  expect(await idle(own, { duration: "default" })).toContain("**2h** (set for the channel)");
  await bot.shows(own, "idle for 2h");
});

test("an archived thread stays bound; a locked or deleted one is unbound, and its result goes to the parent", async () => {
  const { bot, release, isThinking } = await startSlowBot();
  const { discord } = bot;
  const hideout = discord.addThread({ parentId: bot.general, name: "hideout", private: true });
  const [archived, locked, deleted] = [await bot.spawn("slow"), await bot.spawn("slow"), await bot.spawn("slow")];
  const secret = await bot.spawn("slow", { label: "secret" }, { at: hideout });
  await isThinking(4);
  discord.archiveThread(archived);
  discord.lockThread(locked);
  for (const thread of [deleted, secret]) discord.deleteChannel(thread);
  for (const thread of [locked, deleted, secret]) await untilUnbound(bot, thread);

  release();
  await bot.shows(archived, "**success**");
  await bot.shows(bot.general, "**success**", 2);
  await eventually(async () => (await bot.run(hideout, "subagents log", { target: "secret" })).includes("echo: slow"));
  discord.archiveThread(archived);
  bot.owner.say(archived, "still there?");
  await bot.shows(archived, "echo: still there?");
  expect(bot.texts(bot.general).filter((text) => text.includes("echo: slow"))).toHaveLength(2);
});

test("a spawn opens a sibling in a thread, and a post in a forum", async () => {
  const bot = await startBot();
  const { discord } = bot;
  const news = discord.addChannel({ name: "news", type: "announcement" });
  const forum = discord.addChannel({ name: "forum", type: "forum", requireTag: true });
  for (const parentId of [bot.general, news, forum]) {
    const at = discord.addThread({ parentId, name: "talk" });
    const thread = await bot.spawned("look @everyone", {}, { at });
    expect(discord.channel(thread).parent_id).toBe(parentId);
    const [intro, answer, ...rest] = bot.posts(thread);
    expect([intro.content, answer.content]).toEqual([
      expect.stringContaining("**Task:**"),
      expect.stringContaining("echo"),
    ]);
    expect([...intro.pinged, ...answer.pinged]).toEqual([]);
    expect(rest).toHaveLength(1);
    expect(bot.texts(at)).toEqual([]);
  }
});

test("in a DM the DM itself is bound, until /unfocus gives it back to its own session", async () => {
  const bot = await startBot();
  const dm = bot.owner.dm();
  expect(await bot.run(dm, "subagents spawn", { task: "first" })).toContain("here. `/unfocus` leaves it");
  await bot.shows(dm, "**success**");
  bot.owner.say(dm, "second");
  await bot.shows(dm, "echo: second");
  expect(await bot.run(dm, "session idle", { duration: "1h" })).toContain("now **1h**");
  expect(await bot.run(dm, "session idle", { scope: "server" })).toContain("A DM has no server");

  await bot.run(dm, "unfocus");
  bot.owner.say(dm, "third");
  await bot.shows(dm, "echo: third");
  expect(bot.model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1]);
});

test("an agent's spawn does not take a DM from the session that is bound to it", async () => {
  const calls = ["one", "two"].map((task) => ({ name: "sessions_spawn", input: { task, thread: true } }));
  const bot = await startBot({ script: ({ last }) => (last.text.endsWith("delegate") ? { calls } : "ok") });
  const dm = bot.owner.dm();
  bot.owner.say(dm, "delegate");
  await eventually(() => bot.model.requests.some(({ last }) => last.text.includes("A DM has no threads")));
  expect(await bot.run(dm, "session status")).toMatch(/^\*\*one\*\*/);
  expect(await bot.run(dm, "subagents list")).not.toContain("two");
});

test("a missing permission is named, and nothing is left half made", async () => {
  const bot = await startBot({ discord: { maxActiveThreads: 3 } });
  const { discord } = bot;
  const side = discord.addThread({ parentId: bot.general, name: "side" });
  const refusal = async (at, command, options) => {
    const { ephemeral, content } = await bot.owner.command(at, command, options);
    expect(ephemeral).toBe(true);
    return content;
  };
  for (const [permission, name, options] of [
    [Permission.CreatePublicThreads, "Create Public Threads", {}],
    [Permission.SendMessagesInThreads, "Send Messages in Threads", {}],
    [Permission.SendMessages, "Send Messages", { thread: false }],
  ]) {
    discord.denyBot(bot.general, permission);
    expect(await refusal(bot.general, "subagents spawn", { task: "x", ...options })).toContain(
      `(Missing Permissions). Give it **${name}** in <#${bot.general}>`,
    );
    discord.allowBot(bot.general, permission);
  }
  expect(await bot.run(bot.general, "subagents list")).toContain("No sessions here yet");
  expect(discord.threads()).toHaveLength(1);

  const thread = await bot.spawned("kept");
  const closed = discord.addThread({ parentId: bot.general, name: "closed", private: true, withBot: false });
  expect(await refusal(bot.general, "subagents spawn", { task: "x" })).toMatch(/refused the thread: .*active/i);
  expect(await refusal(closed, "focus", { target: "kept" })).toContain("not in this private thread");
  discord.denyBot(bot.general, Permission.SendMessagesInThreads);
  expect(await refusal(side, "focus", { target: "kept" })).toContain("**Send Messages in Threads**");
  expect(await bot.run(bot.general, "subagents list")).toBe(`\`1\` **kept** · idle (success) · <#${thread}>`);
  expect(bot.model.requests).toHaveLength(1);
});

test("a spawn whose thread and reply are lost on the way still makes one of each", async () => {
  const bot = await startBot({ discord: { interactionDeadlineMs: 20_000 } });
  const faults = { threads: ["lose-response"], callback: [{ status: 502 }, "lose-response"] };
  bot.discord.intercept(({ method, path, body }) => {
    const isDeferral = body?.type === 5;
    return method === "POST" && !isDeferral ? faults[path.split("/").at(-1)]?.shift() : undefined;
  });
  const thread = await bot.spawned();
  expect(bot.discord.threads().map(({ id }) => id)).toEqual([thread]);
  expect(faults.threads).toEqual([]);
});

test("/focus moves a binding, and revives a session that was archived", async () => {
  const bot = await startBot();
  const [first, second] = [await bot.spawned("one"), await bot.spawned("two")];
  expect(await bot.run(first, "focus", { target: "one" })).toContain("already bound here");
  expect(await bot.run(second, "focus", { target: "one" })).toContain("now goes to **one**");
  await bot.shows(first, "has moved");
  expect(await bot.run(first, "unfocus")).toContain("No session is bound here");
  bot.owner.say(second, "moved");
  await bot.shows(second, "echo: moved");
  expect(bot.model.requests.at(-1).messages[1].text).toBe("echo: one");

  const list = () => bot.run(bot.general, "subagents list");
  bot.clock.advance(59 * MINUTE);
  expect(await list()).not.toContain("archived");
  bot.clock.advance(MINUTE);
  await eventually(async () => /\*\*two\*\* · archived.*\n.*\*\*one\*\* · idle/.test(await list()));
  const third = /is now in <#(\d+)>/.exec(await bot.run(bot.general, "focus", { target: "two" }))[1];
  await bot.shows(third, "**two** is ready");
  bot.owner.say(third, "back");
  await bot.shows(third, "echo: back");
  expect(bot.model.requests.at(-1).messages[1].text).toBe("echo: two");

  bot.owner.say(first, "small talk");
  await list();
  await bot.run(first, "focus", { target: "two" });
  await bot.restart();
  bot.owner.say(first, "again");
  await bot.shows(first, /echo:.* again/);
  expect(bot.model.requests.at(-1).raw).not.toContain("small talk");
});

test("with bindings off, a spawn names the setting, and runs without a thread", async () => {
  const bot = await startBot({ config: withTimers({ enabled: false }) });
  expect(await bot.run(bot.general, "subagents spawn", { task: "x" })).toContain("threadBindings.enabled");
  await bot.run(bot.general, "subagents spawn", { task: "x", thread: false });
  await bot.shows(bot.general, "echo: x");
  expect(await bot.run(bot.general, "focus", { target: "last" })).toContain("threadBindings.enabled");
  expect(bot.discord.threads()).toEqual([]);
});
