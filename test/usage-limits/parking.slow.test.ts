import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { cardsOf, shellGate } from "../shipping/shop.ts";
import { call, echo, eventually, gate, startBot } from "../support/bot.ts";
import { startProject } from "../support/project.ts";

const AGENT = fileURLToPath(new URL("../support/scripted-agent.mjs", import.meta.url));
const ACP = { command: "acp spawn" };

const config = ({ folder }) => ({
  acp: {
    defaultAgent: "scripted",
    permissionMode: "approve-all",
    agents: { scripted: { command: process.execPath, args: [AGENT], env: { SCRIPTED_HOME: folder } } },
  },
});

function calls(bot, wanted) {
  const lines = readFileSync(join(bot.folder, "calls.jsonl"), "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line)).filter(({ method }) => method === wanted);
}

const isAlive = ({ pid }) => existsSync(`/proc/${pid}`);
const count = (bot, thread, words) => bot.texts(thread).filter((text) => text.includes(words)).length;
const boardShows = (bot, wanted) => eventually(async () => wanted.test(await bot.run(bot.general, "tasks")));

test("a limit parks a turn across a restart, holds the login's other work, and repeats nothing", async () => {
  const bot = await startBot({
    config: (harness) => ({ ...config(harness), agents: { defaults: { subagents: { runTimeoutSeconds: 600 } } } }),
  });
  const reset = bot.clock.now() + 3 * HOUR;
  const first = await bot.spawn(`[[run echo x >> runs]] [[limit ${reset} claude]] [[say Finished]]`, {}, ACP);
  await bot.shows(first, `goes on by itself at <t:${Math.ceil(reset / 1000)}:f>`);
  bot.owner.say(first, "[[say Heard]]");
  const second = await bot.spawn("[[say Second]]", {}, ACP);
  const third = await bot.spawn("[[say Third]]", {}, ACP);
  for (const thread of [second, third]) await bot.shows(thread, "has reached its usage limit");
  await boardShows(bot, /Waiting for a usage limit to reset/);
  expect(await bot.run(bot.general, "usage")).toMatch(/scripted · five hour 0% left, resets <t:/);
  await bot.run(third, "stop");
  await bot.shows(third, "**stopped**");

  await bot.restart();
  await boardShows(bot, /Waiting for a usage limit to reset/);
  expect(calls(bot, "initialize").map(isAlive)).toEqual([false]);
  bot.clock.advance(3 * HOUR);
  await bot.shows(first, "Heard");
  await bot.shows(second, "**success**");

  expect(bot.texts(first).join("\n")).toMatch(/Finished.*\*\*success\*\*.*Heard/s);
  expect(readFileSync(join(bot.workspace, "runs"), "utf8")).toBe("x\n");
  expect(["usage limit", "You've hit", "Ran:"].map((words) => count(bot, first, words))).toEqual([1, 0, 1]);
  expect(calls(bot, "session/prompt")).toHaveLength(4);

  bot.owner.say(second, "[[limit burst]]");
  await bot.shows(second, /\*\*error\*\*.*Rate limit reached/s);
  bot.owner.say(second, "[[tool Look]] [[say Thinking]] [[until go]] [[say Woke]]");
  await bot.shows(second, "Thinking");
  bot.clock.advance(16 * MINUTE);
  await bot.shows(second, "has been silent for 15m");
  bot.clock.advance(HOUR);
  writeFileSync(join(bot.folder, "go"), "");
  await bot.shows(second, "Woke");
  expect(count(bot, second, "has been silent")).toBe(1);
});

test("with no reset, one session tries for all, and after a day a person is asked", async () => {
  const bot = await startBot({ config });
  writeFileSync(join(bot.folder, "limit"), "unknown");
  const first = await bot.spawn("[[say First]]", {}, ACP);
  const { content: firstNotice } = await bot.shows(first, "names no reset");
  const second = await bot.spawn("[[say Second]]", {}, ACP);
  await bot.shows(second, "names no reset");

  bot.clock.advance(5 * MINUTE);
  await eventually(() => !bot.texts(first).includes(firstNotice));
  expect(count(bot, first, "usage limit")).toBe(1);
  bot.clock.advance(DAY);
  const question = await bot.shows(second, "for a day");
  expect(question.pinged).toEqual([bot.owner.id]);
  await boardShows(bot, /Needs you.*At a usage limit for over a day/s);
  expect(calls(bot, "session/prompt")).toHaveLength(3);

  rmSync(join(bot.folder, "limit"));
  await bot.owner.click(question, "Try again");
  await bot.shows(first, /^First$/);
  await bot.shows(second, /^Second$/);
  expect([first, second].map((thread) => count(bot, thread, "unbound"))).toEqual([0, 0]);
});

test("a parked task shows its files, is not checked, and is ready after the reset", async () => {
  const { bot, startTask } = await startProject({
    config,
    project: { agent: "scripted", sandbox: false, check: "test -f b.txt" },
  });
  const reset = bot.clock.now() + HOUR;
  const thread = await startTask(`[[edit a.txt one]] [[limit ${reset}]] [[edit b.txt two]]`);
  const card = await bot.shows(thread, /Waiting for a usage limit to reset.*a\.txt/s);
  expect(JSON.stringify(card.components)).toMatch(/Diff.*Discard/);
  const other = await startTask("[[edit c.txt three]]");
  await bot.shows(other, "Waiting for a usage limit");
  await bot.run(other, "stop");

  bot.clock.advance(HOUR);
  expect((await bot.shows(thread, "**Ready to merge**")).pinged).toEqual([bot.owner.id]);
  expect(bot.texts(thread).join()).not.toMatch(/check failed|You've hit/i);
  expect(bot.posts(thread).filter(({ pinged }) => pinged.length > 0)).toHaveLength(1);

  bot.owner.say(thread, `[[edit d.txt four]] [[limit ${bot.clock.now() + HOUR}]]`);
  await bot.shows(thread, /Waiting for a usage limit.*d\.txt/s);
  await bot.run(thread, "stop");
  await bot.shows(thread, "**Stopped**");
  expect(calls(bot, "session/prompt")).toHaveLength(3);

  const stopped = bot.posts(thread).at(-1);
  await bot.run(thread, "undo");
  expect((await cardsOf(bot).mergeable(thread, stopped.id)).content).toMatch(/^\*\*Ready to merge.*2 files/s);
});

test("under a limit, a restart holds up no finished turn, and stopped work goes on at a message", async () => {
  const gate = shellGate();
  const { bot, startTask } = await startProject({
    config,
    project: { agent: "scripted", sandbox: false, check: gate.line },
  });
  const finished = await startTask("[[edit a.txt one]]");
  const running = await startTask("[[say Begun]] [[hang]]");
  await Promise.all([gate.reached(), bot.shows(running, /^Begun/)]);
  writeFileSync(join(bot.folder, "limit"), String(bot.clock.now() + HOUR));
  const refused = await startTask("add a tip [[edit b.txt two]]");
  await bot.shows(refused, "Waiting for a usage limit");

  await bot.restart();
  gate.open();
  expect((await bot.shows(finished, /usage limit|Ready to merge/)).content).toContain("Ready to merge");
  await bot.shows(running, "Waiting for a usage limit");
  for (const thread of [running, refused]) await bot.run(thread, "stop");

  rmSync(join(bot.folder, "limit"));
  bot.clock.advance(HOUR);
  bot.owner.say(running, "[[say Heard]]");
  expect((await bot.shows(running, /^Heard|interrupted/)).content).toMatch(/^Heard/);
  const { id } = bot.owner.say(refused, "go on");
  expect((await bot.shows(refused, /Edited b\.txt|Echo/)).content).not.toContain("Echo");
  const { modal } = await bot.owner.click(await cardsOf(bot).mergeable(refused, id), "Merge");
  expect(modal.components[0].component.value).toMatch(/^Add a tip/);
});

test("a provider's long pause parks a native turn after its fallbacks, and spent credit asks", async () => {
  let error = { status: 429, headers: { "retry-after": "7200" } };
  const bot = await startBot({
    config: { agents: { defaults: { model: { primary: "local/m", fallbacks: ["local/other"] } } } },
    script(request) {
      if (bot.model.requests.length === 1) return call("write", { path: "a.txt", content: "one" });
      return error ? { error } : echo(request);
    },
  });
  bot.owner.say(bot.general, `${bot.mention} hello`);
  await bot.shows(bot.general, "The provider `local` has reached its usage limit");
  expect(bot.model.requests.map(({ model }) => model)).toEqual(["m", "m", "other"]);
  rmSync(join(bot.workspace, "a.txt"));

  error = { status: 429, message: "insufficient_quota" };
  bot.clock.advance(2 * HOUR);
  expect(await bot.shows(bot.general, "is out of credit")).toMatchObject({
    content: expect.stringContaining("Add credit"),
    pinged: [bot.owner.id],
  });
  await boardShows(bot, /Needs you.*Out of credit/s);

  error = undefined;
  bot.owner.say(bot.general, `${bot.mention} paid`);
  await bot.shows(bot.general, "echo: hello");
  await bot.shows(bot.general, "echo: paid");
  expect(existsSync(join(bot.workspace, "a.txt"))).toBe(false);
});

test("a parent waits for a sub-agent that is parked, and neither runs out of time", async () => {
  let isLimited = true;
  const bot = await startBot({
    config: { agents: { defaults: { subagents: { runTimeoutSeconds: 600, maxSpawnDepth: 2 } } } },
    script({ prompt }) {
      if (prompt.includes("[Announce]")) return `Parent heard ${/Status: \w+/.exec(prompt)}`;
      if (prompt.includes("look it up"))
        return isLimited ? { error: { status: 429, headers: { "retry-after": "7200" } } } : "Found";
      return bot.model.requests.length === 1 ? call("sessions_spawn", { task: "look it up" }) : "Asked";
    },
  });
  const thread = await bot.spawn("delegate");
  await bot.shows(thread, "has reached its usage limit");
  await boardShows(bot, /Waiting for a usage limit/);
  bot.clock.advance(HOUR);
  isLimited = false;
  bot.clock.advance(HOUR);
  await bot.shows(thread, "Parent heard Status: success");
  await bot.shows(thread, "**success**");
});

test("a run that is stopped while parked still says what it used", async () => {
  const bot = await startBot({
    script: ({ last }) =>
      last.role === "tool"
        ? { error: { status: 429, headers: { "retry-after": "7200" } } }
        : call("write", { path: "a.txt", content: "one" }),
  });
  const thread = await bot.spawn("write it");
  await bot.shows(thread, "has reached its usage limit");
  await bot.run(thread, "stop");
  expect((await bot.shows(thread, "**stopped**")).content).toContain("tokens in");
});

test.each([false, true])("a person's queue keeps its limit and order at a reset (restart: %s)", async (restarts) => {
  const [evening, morning] = [gate(), gate()];
  const asked = [];
  let isLimited = true;
  async function script({ prompt, last }) {
    const [name] = /job-\w+/.exec(prompt);
    if (name === "job-hers" && isLimited) return { error: { status: 429, headers: { "retry-after": "7200" } } };
    if (name === "job-first" && last.role !== "tool") return evening.opened.then(() => call("sessions_list"));
    if (name !== "job-hers") asked.push(name);
    return morning.opened.then(() => "Done.");
  }
  const bot = await startBot({ script, start: false });
  const ann = bot.discord.addPerson("ann");
  const agents = { defaults: { subagents: { maxChildrenPerAgent: 1 } } };
  bot.configure({ agents, channels: { discord: { allowFrom: [ann.id] } } });
  await bot.start();
  const first = await bot.spawn("job-first");
  await eventually(() => bot.model.requests.length === 1);
  const [second, third] = [await bot.spawn("job-second"), await bot.spawn("job-third")];
  await bot.shows(await bot.spawn("job-hers", {}, { by: ann }), "usage limit");
  for (const thread of [second, third]) await bot.shows(thread, "usage limit");
  // So the one at work is the last to meet the limit.
  evening.open();
  await bot.shows(first, "usage limit");

  isLimited = false;
  bot.clock.advance(3 * HOUR);
  await eventually(() => asked.length > 0);
  if (restarts) await bot.restart();
  await boardShows(bot, new RegExp(`<#${second}>\\n-# Queued, next to start`));
  await boardShows(bot, new RegExp(`<#${third}>\\n-# Queued, number 2`));
  morning.open();
  await bot.shows(third, "**success**");
  expect([...new Set(asked)]).toEqual(["job-first", "job-second", "job-third"]);
});
