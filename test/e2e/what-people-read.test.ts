import { describe, expect, test } from "vitest";
import { eventually, gate, hang, startBot } from "../support/bot.ts";
import { createRepository, put } from "../workspace/fixture.ts";
import { after, spawnAndYield, startDelegating, subagents } from "./delegation-bot.ts";
import { RUNTIMES, startWith } from "./either-runtime.ts";

const waitingLines = (bot, channel) =>
  bot.texts(channel).flatMap((text) => text.match(/Waiting for \d sub-\w+/g) ?? []);

describe.each(RUNTIMES)("%s", (runtime) => {
  test("messages that are answered as one turn say so", async () => {
    const { bot, spawned, open, prompts } = await startWith(runtime);
    const thread = await spawned();
    bot.owner.say(thread, "[[until go]] [[say First.]]");
    await eventually(() => prompts().length === 2);
    for (const text of ["one", "two", "[[say All.]]"]) bot.owner.say(thread, text);
    await eventually(async () => (await bot.run(thread, "session status")).includes("4 messages"));
    open("go");
    await bot.shows(thread, /All\.\n-# .*3 messages answered together/);
    expect(bot.texts(thread).filter((text) => text.includes("together"))).toHaveLength(1);
  });

  test("what a person stopped reads stopped, until the next turn", async () => {
    const { bot, spawn, exchange, prompts } = await startWith(runtime);
    const thread = await spawn("[[hang]]");
    await eventually(() => prompts().length === 1);
    await bot.run(thread, "stop");
    await bot.shows(thread, "⏹️ **stopped**");
    await bot.restart();
    for (const command of ["subagents list", "subagents info", "subagents log", "session status", "tasks"]) {
      const reply = await bot.run(thread, command);
      expect(reply).toMatch(/\bstopped\b/);
      expect(reply).not.toMatch(/error|cancelled/);
    }
    await exchange(thread, "[[fail it broke]]", "**error**");
    await eventually(async () => (await bot.run(thread, "subagents list")).includes("idle (error)"));
  });

  test("the intro fits in four lines of a phone", async () => {
    const { bot, spawned } = await startWith(runtime);
    const thread = await spawned(`count the sheep ${"and count them again ".repeat(20)}`);
    const lines = bot
      .texts(thread)[0]
      .replace(/-# |\*\*|`/g, "")
      .split("\n");
    expect(lines).toEqual([
      expect.stringMatching(/^Task: count the sheep/),
      runtime === "acp" ? "Agent: scripted, no sandbox · its own model" : "Agent: main · local/m",
      expect.stringMatching(/^Folder: .*workspace$/),
      "Timers: idle 24h, max-age off",
    ]);
    expect(lines.filter((line) => line.length > 45)).toEqual([]);
  });
});

test("a message that is steered into a task shows as answered with it", async () => {
  const bot = await startDelegating();
  const go = gate();
  const job = bot.job(after(go, { calls: [{ name: "session_status", input: {} }] }), "Both done.");
  const thread = await bot.spawn(job.name);
  await job.request();
  await bot.run(thread, "subagents steer", { message: "and this" });
  go.open();
  await bot.shows(thread, "Both done.\n-# 2 messages answered together");
});

test("the waiting line counts down and goes, across a restart", async () => {
  const bot = await startDelegating();
  const [first, second] = [gate(), gate()];
  const children = [first, second].map((go) => bot.job(after(go, "Found."), after(go, "Found.")));
  bot.give(bot.general, spawnAndYield(...children.map(({ name }) => ({ task: name }))), "NO_REPLY", "All in.");
  await bot.shows(bot.general, "Waiting for 2 sub-agents");
  await bot.restart();
  first.open();
  await eventually(() => void expect(waitingLines(bot, bot.general)).toEqual(["Waiting for 1 sub-agent"]));
  second.open();
  await bot.shows(bot.general, "All in.");
  expect(waitingLines(bot, bot.general)).toEqual([]);
});

test("the waiting line goes when the sub-agents are stopped", async () => {
  const bot = await startDelegating();
  bot.give(bot.general, spawnAndYield({ task: bot.job(hang).name }));
  await bot.shows(bot.general, "Waiting for 1 sub-agent");
  await bot.run(bot.general, "stop");
  await eventually(() => void expect(waitingLines(bot, bot.general)).toEqual([]));
});

test("/tasks lists turns that belong to no run, but not those of another channel", async () => {
  const bot = await startDelegating();
  const thread = await bot.spawned(bot.job("Ready.").name);
  await Promise.all([thread, bot.general].map((channel) => bot.give(channel, hang).request()));
  const listed = await bot.run(bot.general, "tasks");
  for (const channel of [thread, bot.general]) expect(listed).toContain(`<#${channel}>\n-# running · conversation`);
  expect(await bot.run(bot.discord.addChannel({ name: "elsewhere" }), "tasks")).not.toContain(bot.general);
});

test("a long list has pages, which lapse visibly after a restart", async () => {
  const bot = await startBot();
  for (let index = 1; index <= 10; index++)
    await bot.run(bot.general, "schedule add", { when: "2h", task: `chore-${index}` });
  const { message } = await bot.owner.command(bot.general, "schedule list");
  const chores = () => message.content.match(/chore-\d+/g);
  const first = chores();
  expect(message.content).toContain("Page 1 of 2");
  await bot.owner.click(message, "Next");
  expect(new Set([...first, ...chores()]).size).toBe(10);
  await bot.owner.click(message, "Previous");
  expect(chores()).toEqual(first);

  await bot.restart();
  await bot.owner.click(message, "Next");
  expect(message).toMatchObject({ content: expect.stringContaining("These pages have lapsed"), components: [] });
});

test("/tasks and /usage leave no row out", async () => {
  const bot = await startBot();
  for (let index = 1; index <= 13; index++) {
    await bot.run(bot.general, "subagents spawn", { task: `job-${index}`, thread: false });
    await bot.shows(bot.general, "**success**", index);
  }
  for (const command of ["tasks", "usage"]) {
    const { message } = await bot.owner.command(bot.general, command);
    let seen = message.content;
    while (JSON.stringify(message.components).includes("Next")) {
      await bot.owner.click(message, "Next");
      seen += message.content;
    }
    expect(new Set(seen.match(/job-\d+/g)).size).toBe(13);
  }
});

test("only the asker turns a public reply's pages, and its file stays", async () => {
  const bot = await startBot({ start: false });
  const ada = bot.discord.addPerson("ada");
  bot.configure({ channels: { discord: { allowFrom: [ada.id] } } });
  await bot.start();
  createRepository(bot.workspace);
  const thread = await bot.spawned("hello", { worktree: true });
  const [, folder] = /Folder: `(.*)`/.exec(await bot.run(thread, "session status"));
  put(folder, Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`new-${index}.txt`, "new\n"])));
  const { message } = await bot.owner.command(thread, "session diff");
  const refusal = await ada.click(message, "Next");
  expect(refusal).toMatchObject({ ephemeral: true, content: expect.stringContaining("may turn a list's pages") });
  expect(message.content).toContain("Page 1 of 2");
  await bot.owner.click(message, "Next");
  expect(message.content).toContain("Page 2 of 2");
  expect(message.attachments).toMatchObject([{ filename: "changes.patch" }]);
});

test("a short patch is written out as text, and any other is only attached", async () => {
  const bot = await startBot();
  createRepository(bot.workspace);
  const thread = await bot.spawned("hello", { worktree: true });
  const [, folder] = /Folder: `(.*)`/.exec(await bot.run(thread, "session status"));
  function diffWith(content) {
    put(folder, { "new.txt": content });
    return bot.run(thread, "session diff");
  }
  const shown = await diffWith("index 1\r\n```\r\n@everyone\r\n");
  expect(shown.split("```")).toEqual([expect.anything(), expect.stringMatching(/\+index 1\n.*\n\+@everyone\n$/), ""]);
  for (const content of ["long\n".repeat(300), "\0", "a\u202eb", Buffer.from("é", "latin1")])
    expect(await diffWith(content)).not.toContain("```");
});

test("a spawn beyond the limit says that it is queued, and where", async () => {
  const bot = await startBot({ script: hang, config: subagents({ maxChildrenPerAgent: 1 }) });
  await bot.spawn("first");
  expect(await bot.run(bot.general, "subagents spawn", { task: "second" })).toMatch(
    /^Queued .*\nIt is number 1 in your queue/,
  );
});
