import { expect, test } from "vitest";
import { MINUTE } from "../../src/base/clock.ts";
import { eventually } from "../support/bot.ts";
import { isAlive, startAcpBot } from "./acp-bot.ts";

test.each([
  ["session/resume", []],
  ["session/load", ["--load-only"]],
])("an idle process ends with its descendants, and %s brings its context back", async (method, flags) => {
  const { bot, spawned, exchange, calls, living } = await startAcpBot({ flags });
  const thread = await spawned("[[say apple]] [[daemon]]");
  bot.clock.advance(14 * MINUTE);
  await exchange(thread, "[[say pear]]", /^pear\n-#/);
  bot.clock.advance(14 * MINUTE);
  expect(await bot.run(thread, "acp status")).toContain("running");
  expect(living()).toHaveLength(2);
  bot.clock.advance(MINUTE);
  await eventually(() => living().length === 0);

  await exchange(thread, "[[recall]]", "Recalled: apple, pear");
  expect(calls(method).map(({ params }) => params)).toMatchObject([
    { cwd: bot.workspace, mcpServers: [{ name: "bobbin" }] },
  ]);
  expect(bot.texts(thread).join()).not.toContain("Replayed");
});

test("a session that was never prompted is replaced without a word", async () => {
  const { bot, spawn, exchange, called } = await startAcpBot();
  const thread = await spawn();
  await called("session/new");
  await bot.restart();
  await exchange(thread, "[[say hi]]", /^hi\n-#/);
  expect(bot.texts(thread)).toHaveLength(2);
});

test("a stop keeps an agent that was only thinking, and ends a command that outlives its cancel", async () => {
  const { bot, spawn, exchange, called, living } = await startAcpBot({ acp: { permissionMode: "approve-all" } });
  const thread = await spawn("[[say apple]] [[hang]]");
  await bot.shows(thread, /^apple$/);
  await bot.run(thread, "acp cancel");
  await bot.shows(thread, "Stopped by");
  expect(living()).toHaveLength(1);

  const progress = await exchange(thread, "[[run sleep 600]]", /Working.*Shell/s);
  await called("child");
  await bot.owner.click(progress, "Stop");
  await bot.shows(thread, "Stopped by", 2);
  expect(living()).toEqual([]);
  await exchange(thread, "[[recall]]", "Recalled: apple");
});

test("/acp close leaves no process and unbinds, and /focus brings the context back", async () => {
  const { bot, spawned, exchange, living } = await startAcpBot();
  const thread = await spawned("[[say apple]] [[daemon]]");
  expect(living()).toHaveLength(2);
  await bot.run(thread, "acp close");
  expect(living()).toEqual([]);
  expect(await bot.run(thread, "acp status")).toContain("No coding agent is bound here");

  await bot.run(thread, "focus", { target: "last" });
  await exchange(thread, "[[recall]]", "Recalled: apple");
});

test("a shutdown leaves no process, and the interrupted turn offers Continue", async () => {
  const { bot, spawn, exchange, called, calls, living } = await startAcpBot({ acp: { permissionMode: "approve-all" } });
  const thread = await spawn("[[say apple]] [[run sleep 600]]");
  await called("child");
  await bot.stop();
  expect(living()).toEqual([]);

  await bot.start();
  const notice = await bot.shows(thread, /\*\*unknown\*\*.*interrupted/s);
  await bot.shows(thread, /^-# subagent · .* · unpriced/m);
  expect(calls("session/prompt")).toHaveLength(1);
  await bot.owner.click(notice, "Continue");
  await bot.shows(thread, /Continue where you left off\.\n-#/);
  await exchange(thread, "[[recall]]", "Recalled: apple");
});

test("the longest idle process makes room", async () => {
  const { spawned, exchange, calls } = await startAcpBot({ acp: { maxConcurrentSessions: 2 } });
  const first = await spawned("one");
  await spawned("two");
  await exchange(first, "[[say again]]", /^again\n-#/);
  await spawned("three");
  expect(calls("initialize").map(({ pid }) => isAlive(pid))).toEqual([true, false, true]);
});

test("with no idle process a turn queues, and can be stopped there", async () => {
  const { bot, open, spawn, called, calls, living } = await startAcpBot({ acp: { maxConcurrentSessions: 1 } });
  const busy = await spawn("[[until go]]");
  await called("session/prompt");
  const [stopped, patient] = [await spawn("[[say never]]"), await spawn("[[say at last]]")];
  await Promise.all([bot.shows(stopped, "Queued"), bot.shows(patient, "Queued")]);
  expect(await bot.run(bot.general, "acp doctor", { agent: "scripted" })).toContain("`acp.maxConcurrentSessions`");
  await bot.run(stopped, "stop");
  await bot.shows(stopped, "Stopped by");

  open("go");
  await Promise.all([bot.shows(busy, "**success**"), bot.shows(patient, "**success**")]);
  expect(calls("initialize")).toHaveLength(2);
  expect(living()).toHaveLength(1);
});

test("a task that was still queued for a process is sent after a restart", async () => {
  const { bot, spawn } = await startAcpBot({ acp: { maxConcurrentSessions: 1 } });
  const busy = await spawn("[[say Busy.]] [[tool wait]] [[hang]]");
  await bot.shows(busy, /^Busy\./m);
  const queued = await spawn("[[say At last.]]");
  await bot.shows(queued, "Queued");
  expect(await bot.run(bot.general, "tasks")).toContain("queued");

  await bot.restart();
  await bot.shows(busy, "**unknown**");
  await bot.shows(queued, /^At last\./m);
  await bot.shows(queued, "**success**");
});
