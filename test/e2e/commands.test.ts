import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { echo, eventually, hang, startBot } from "../support/bot.ts";
import { startAcpBot } from "./acp-bot.ts";

const hangOnCue = (request) => (request.prompt.includes("hang") ? hang() : echo(request));
const limits = (subagents) => ({ agents: { defaults: { subagents } } });
const asked = (bot, times) => eventually(() => bot.model.requests.length >= times);
const lastConversation = (bot) => bot.model.requests.at(-1).messages.map(({ text }) => text.split("\n").at(-1));

test("list, info, log and status describe a session, and its options are suggested", async () => {
  const bot = await startBot({
    config: { agents: { list: [{ id: "main", subagents: { allowAgents: ["aide"] } }, { id: "aide" }, { id: "off" }] } },
  });
  const suggested = async (...input) => (await bot.owner.autocomplete(bot.general, ...input)).map(({ value }) => value);
  expect(await suggested("subagents spawn", "agent", "")).toEqual(["main", "aide"]);
  expect(await suggested("subagents spawn", "model", "OTH")).toEqual(["local/other"]);
  expect(await suggested("subagents spawn", "timeout", "45")).toEqual(["45m", "45h", "45d", "45s"]);
  expect(await suggested("session idle", "duration", "")).toEqual(expect.arrayContaining(["1h", "off", "default"]));
  expect(await suggested("session max-age", "duration", "2 days")).toEqual(["2 days"]);

  const options = { label: "*docs*", agent: "Aide", model: "local/other", thinking: "fast" };
  const docs = await bot.spawned("write it up", options);
  const tests = await bot.spawned("tests");
  expect(await bot.run(bot.general, "subagents list")).toBe(
    `\`1\` **tests** · idle (success) · <#${tests}>\n\`2\` **\\*docs\\*** · idle (success) · <#${docs}>`,
  );
  expect(await bot.run(bot.general, "subagents list", { limit: 1 })).toContain("and 1 more");

  const [target] = await suggested("subagents info", "target", "doc");
  for (const command of ["subagents log", "focus"]) expect(await suggested(command, "target", "2.")).toEqual([target]);
  expect(await suggested("subagents kill", "target", "")).toEqual(["all", expect.any(String), target]);
  const info = await bot.run(bot.general, "subagents info", { target });
  for (const thread of [`<#${docs}>`, `https://discord.com/channels/${bot.discord.guildId}/${docs}`])
    expect(await bot.run(bot.general, "subagents info", { target: thread })).toContain(target);
  expect(info).toMatch(
    /Model: `local\/other`, thinking low.*Task: write it up.*Key: `agent:aide:subagent:[\da-f-]{36}`/s,
  );
  expect(await bot.run(docs, "session status")).toMatch(
    /Context: .* of 128.*Usage: .*\$.*Timers: idle 24h \(config\), max-age off \(config\)\nUnbinds: <t:/s,
  );

  const hinted = /target:(\w+)/.exec(bot.texts(docs).at(-1))[1];
  const log = await bot.owner.command(bot.general, "subagents log", { target: hinted, limit: 1 });
  expect(log).toMatchObject({ ephemeral: true, content: "**\\*docs\\***\n**assistant** echo: write it up" });
  expect(String(log.files[0].data)).toMatch(/## user\n\n\[Subagent Task\]\nwrite it up.*## assistant/s);
});

test("bad input gets its cause and its fix in private, and makes nothing", async () => {
  const bot = await startBot({ env: { PATH: "/nowhere" } });
  for (const [command, options, reply] of [
    ["subagents spawn", { task: " " }, "needs a `task`"],
    ["subagents spawn", { task: "x", timeout: "90" }, "Try `90s`"],
    ["subagents spawn", { task: "x", agent: "nobody" }, "Use one of main"],
    ["subagents spawn", { task: "x", model: "big" }, "Write provider/id"],
    ["subagents spawn", { task: "x", model: "openai/x" }, "needs OPENAI_API_KEY"],
    ["subagents spawn", { task: "x", mode: "session", thread: false }, "needs a thread"],
    ["acp spawn", { task: "x", agent: "goose" }, /not installed/],
    ["subagents spawn", { task: "x", file: { name: "big.pdf", data: "x", size: 2 ** 25 } }, /big\.pdf.*limit.*Nothing/],
    ["acp close", {}, "`/acp spawn`"],
    ["session idle", { duration: "5m later" }, "Try `90s`"],
    ["session idle", { duration: "5m", scope: "thread" }, "No session is bound here"],
    ["subagents info", {}, "Give a `target`"],
    ["subagents log", { target: "3" }, "`/subagents list`"],
    ["subagents kill", { target: "last" }, "`/subagents list`"],
    ["focus", { target: "@everyone" }, "fits `@everyone`"],
    ["unfocus", {}, "in a bound thread"],
  ]) {
    const { ephemeral, content } = await bot.owner.command(bot.general, command, options);
    expect(content).toMatch(reply);
    expect(ephemeral).toBe(true);
  }
  expect(bot.discord.threads()).toEqual([]);
  await bot.spawned("twin a");
  await bot.spawned("twin b");
  expect(await bot.run(bot.general, "subagents kill", { target: "twin" })).toContain("#1 `twin b`\n#2 `twin a`");
});

test("a channel answers a mention or a reply, and each DM is a session of its own", async () => {
  const bot = await startBot({ start: false });
  const ann = bot.discord.addPerson("ann");
  bot.configure({ channels: { discord: { allowFrom: [ann.id] } } });
  await bot.start();
  ann.say(bot.general, "small talk");
  ann.say(bot.general, `${bot.mention} first`);
  const answer = await bot.shows(bot.general, /first\n-#/);
  bot.owner.say(bot.general, "second", { replyTo: answer.id });
  await bot.shows(bot.general, "second");
  expect(lastConversation(bot)).toEqual(["first", "echo: first", "second"]);
  expect(bot.model.requests[0].prompt).toContain("ann");

  for (const [person, channel, key] of [
    [ann, bot.general, `agent:main:discord:channel:${bot.general}`],
    [ann, ann.dm(), `agent:main:discord:dm:${ann.id}`],
    [bot.owner, bot.owner.dm(), "agent:main:main"],
  ]) {
    person.say(channel, `${bot.mention} hello`);
    await bot.shows(channel, "echo: hello");
    expect((await person.command(channel, "subagents info", { target: key })).content).toContain(`Key: \`${key}\``);
  }
  expect(bot.model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 5, 1, 1]);
  expect((await ann.command(ann.dm(), "subagents log", { target: "agent:main:main" })).content).toContain("No session");
});

test("a spawn forks the conversation where it is typed, and never enters the channel's", async () => {
  const bot = await startBot();
  bot.owner.say(bot.general, `${bot.mention} plan`);
  await bot.shows(bot.general, /echo: plan\n-#/);
  const child = await bot.spawned("child");
  expect(lastConversation(bot)).toEqual(["plan", "echo: plan", "child"]);
  await bot.spawned("sibling", {}, { at: child });
  expect(lastConversation(bot)).toEqual(["plan", "echo: plan", "child", "echo: child", "sibling"]);

  const brief = await bot.spawned("alone", { context: "isolated", mode: "run" });
  expect(lastConversation(bot)).toEqual(["alone"]);
  await eventually(async () => (await bot.run(brief, "session status")).startsWith("No session is bound here"));

  await bot.run(bot.general, "subagents spawn", { task: "once", thread: false });
  const announce = await bot.shows(bot.general, /\*\*success\*\*.*\necho: once/);
  expect(announce.pinged).toEqual([bot.owner.id]);
  expect(lastConversation(bot)).toEqual(["once"]);
  bot.owner.say(bot.general, `${bot.mention} next`);
  await bot.shows(bot.general, "echo: next");
  expect(lastConversation(bot)).toEqual(["plan", "echo: plan", "next"]);
});

test("the child limit is each person's, turns past maxConcurrent queue, and kill frees both", async () => {
  const bot = await startBot({ script: hangOnCue, start: false });
  const ann = bot.discord.addPerson("ann");
  bot.configure({
    ...limits({ maxChildrenPerAgent: 2, maxConcurrent: 1 }),
    channels: { discord: { allowFrom: [ann.id] } },
  });
  await bot.start();
  await bot.spawned("idle ones do not count");
  const first = await bot.spawn("hang 1");
  await asked(bot, 2);
  const second = await bot.spawn("hang 2");
  const beyond = await bot.spawn("beyond");
  await bot.shows(beyond, "`maxChildrenPerAgent`");
  const third = await bot.spawn("hang 3", {}, { by: ann });
  expect(await bot.run(bot.general, "subagents list")).toMatch(
    /3\*\* · queued.*\n.*beyond\*\* · queued.*\n.*2\*\* · queued.*\n.*1\*\* · working/,
  );
  expect(bot.model.requests).toHaveLength(2);

  expect(await bot.run(beyond, "subagents kill")).toBe("Stopped **beyond**.");
  expect(await bot.run(first, "subagents kill")).toBe("Stopped **hang 1**.");
  await bot.shows(first, /\*\*stopped\*\*.*\nStopped by `owner`/);
  await asked(bot, 3);
  expect(lastConversation(bot)).toEqual(["hang 2"]);
  expect(await bot.run(bot.general, "subagents kill", { target: "ALL" })).toBe("Stopped 2 sessions.");
  for (const thread of [second, third]) await bot.shows(thread, "Stopped by `owner`");
  await bot.spawned("room again");
});

test("/stop ends the turn and its queued messages, and the session goes on", async () => {
  const bot = await startBot({ script: hangOnCue });
  const thread = await bot.spawned("task");
  expect(await bot.run(thread, "stop")).toBe("**task** has nothing running.");
  expect(await bot.run(bot.general, "stop")).toContain("Nothing is running here");
  bot.owner.say(thread, "hang");
  await asked(bot, 2);
  bot.owner.say(thread, "queued");
  await eventually(async () => (await bot.run(thread, "session status")).includes("working, 2 messages to answer"));

  expect(await bot.run(thread, "stop")).toBe("Stopped **task**.");
  await bot.shows(thread, "Stopped by `owner`");
  await eventually(() => bot.model.requests[1].signal.aborted);
  bot.model.script = () => "fresh";
  bot.owner.say(thread, "after");
  await bot.shows(thread, "fresh");
  expect(bot.model.requests.at(-1).raw).not.toContain("queued");
});

test("a run that hangs ends as a timeout; time in the queue does not count, and the thread stays bound", async () => {
  const bot = await startBot({ script: hangOnCue, config: limits({ maxConcurrent: 1, runTimeoutSeconds: 30 }) });
  const stuck = await bot.spawn("hang", { timeout: "1m" });
  await asked(bot, 1);
  const waiting = await bot.spawn("patient");
  bot.clock.advance(MINUTE);
  await bot.shows(stuck, /\*\*timeout\*\*.*\nIt ran past its limit of 1m/);
  await bot.shows(waiting, "**success**");
  bot.model.script = () => "awake";
  bot.owner.say(stuck, "go on");
  await bot.shows(stuck, "awake");
});

test("/acp spawn and close suggest their agent and target", async () => {
  const { bot, spawned } = await startAcpBot();
  const suggested = async (...input) => (await bot.owner.autocomplete(bot.general, ...input)).map(({ value }) => value);
  const [agent] = await suggested("acp spawn", "agent", "scr");
  const thread = await spawned("hello", { agent, label: "coder" });
  const [target] = await suggested("acp close", "target", "cod");
  expect(await bot.run(bot.general, "acp close", { target })).toContain("Closed **coder**");
  expect(await bot.run(thread, "session status")).toContain("No session is bound here");
});

test("docs/commands.md has every command with all its options", async () => {
  const { commands } = (await startBot()).discord;
  const rows = readFileSync("docs/commands.md", "utf8").split("\n");
  for (const { name, options = [] } of commands) {
    const actions = options[0]?.type === 1 ? options : [{ name: "", options }];
    for (const action of actions) {
      const title = `/${name} ${action.name}`.trim();
      const cell = rows.find((row) => row.startsWith(`| \`${title}\` |`))?.split("|")[2];
      const documented = cell && [...cell.matchAll(/`(\w+)`/g)].map(([, option]) => option);
      expect(documented?.sort(), title).toEqual((action.options ?? []).map((option) => option.name).sort());
    }
  }
});
