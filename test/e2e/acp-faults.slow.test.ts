import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { eventually } from "../support/bot.ts";
import { SCRIPTED_AGENT, startAcpBot } from "./acp-bot.ts";

test.each([
  ["--crash", /exited with code 3\. Its last output: `fatal: the scripted agent broke`\. Check that it starts/],
  ["--future", /does not speak version 1 of ACP/],
])("an agent that cannot start (%s) gives one notice, and is not tried again", async (flag, cause) => {
  const { bot, spawn, calls, living } = await startAcpBot({ flags: [flag] });
  const thread = await spawn("hello");
  await bot.shows(thread, "**error**");
  expect(bot.texts(thread).slice(1)).toEqual([expect.stringMatching(cause)]);
  expect(calls("initialize").length).toBeLessThan(2);
  expect(living()).toEqual([]);
});

test("a missing login names the agent's login command, also where there is no task", async () => {
  const codex = { command: process.execPath, args: [SCRIPTED_AGENT, "--needs-login"] };
  const { bot, spawn } = await startAcpBot({ acp: { agents: { codex } } });
  const thread = await spawn(undefined, { agent: "codex" });
  expect((await bot.shows(thread, "needs a login")).content).toMatch(
    /`codex-acp cli login --device-auth`.*`acp.agents.codex.env`/,
  );
});

test("after a login that the first prompt asked for, a new process takes the message", async () => {
  const { bot, home, spawn, exchange, living } = await startAcpBot();
  const thread = await spawn("[[login]]");
  await bot.shows(thread, /\*\*error\*\*.*needs a login/s);
  expect(living()).toEqual([]);
  rmSync(join(home, "sessions"), { recursive: true });
  await exchange(thread, "[[say hi]]", /^hi\n-#/);
});

test("an agent that never answers initialize can be stopped, or is ended after a minute", async () => {
  const { bot, spawn, called, living } = await startAcpBot({ flags: ["--mute"] });
  const thread = await spawn("hello");
  await called("initialize");
  await bot.run(thread, "stop");
  await bot.shows(thread, "Stopped by");
  await eventually(() => living().length === 0);

  bot.owner.say(thread, "again");
  await called("initialize", 2);
  bot.clock.advance(MINUTE);
  await bot.shows(thread, "did not answer `initialize` within 1m");
  expect(living()).toEqual([]);
});

test("junk on stdout and a flood on stderr give one notice each, and the work goes on", async () => {
  const { bot, said, spawned } = await startAcpBot();
  const thread = await spawned("[[junk]] [[flood]] [[junk]] [[flood]] [[say still here]]");
  expect(said(thread)).toEqual([
    "`scripted` wrote output that is not ACP, which is skipped: `Loading plugins @everyone`",
    expect.stringContaining("is flooding its error output"),
    "still here",
  ]);
  expect(bot.posts(thread).flatMap(({ pinged }) => pinged)).not.toContain("everyone");
});

test.each([
  ["die", "exited with code 3. Its last output: `fatal: the scripted agent broke`"],
  ["huge", "wrote a line of more than 32 MB, and was ended"],
  ["junk 20000", "kept writing output that is not ACP"],
])("[[%s]] ends the turn with Continue, and harms no other session", async (word, cause) => {
  const { bot, spawned, exchange, calls, living } = await startAcpBot();
  const [thread, other] = await Promise.all([spawned("hello"), spawned("hello")]);
  const notice = await exchange(thread, `[[say apple]] [[daemon]] [[${word}]] [[hang]]`, "**error**");
  expect(notice.content).toContain(cause);
  expect(bot.texts(thread)).toContain("apple");
  expect(living()).toHaveLength(1);
  await exchange(other, "[[say fine]]", /^fine\n-#/);
  expect(calls("initialize")).toHaveLength(2);

  await bot.owner.click(notice, "Continue");
  await bot.shows(thread, /Continue where you left off\.\n-#/);
  await exchange(thread, "[[recall]]", "Recalled: apple");
});

test("an agent that died while idle comes back at the next message", async () => {
  const { bot, spawned, exchange, living, open } = await startAcpBot();
  const thread = await spawned("[[say apple]] [[later over die]]");
  open("over");
  await eventually(async () => (await bot.run(thread, "acp status")).includes("brings it back"));
  expect(living()).toEqual([]);
  await exchange(thread, "[[recall]]", "Recalled: apple");
});

test("an agent that ignores a cancel is ended", async () => {
  const { bot, spawn, exchange, called, living } = await startAcpBot();
  const thread = await spawn("[[say apple]] [[daemon]] [[deaf]]");
  await called("deaf");
  const stopping = bot.run(thread, "stop");
  await called("session/cancel");
  bot.clock.advance(5 * SECOND);
  await stopping;
  await bot.shows(thread, "did not stop within 5s, so it was ended");
  expect(living()).toEqual([]);
  await exchange(thread, "[[recall]]", "Recalled: apple");
});

test.each([[[]], [["--no-restore"]]])("a lost session gives one notice and a fresh start %j", async (flags) => {
  const { bot, home, spawned, exchange, calls, living } = await startAcpBot({ flags });
  const thread = await spawned("[[say apple]]");
  await bot.restart();
  rmSync(join(home, "sessions"), { recursive: true });
  const notice = await exchange(thread, "[[recall]]", "cannot restore this conversation");
  expect(calls("initialize")).toHaveLength(2);
  expect(living()).toEqual([]);

  await bot.owner.click(notice, "Start afresh");
  await exchange(thread, "[[say pear]] [[recall]]", /Recalled: pear\n-#/);
});

test("an answer without end is cut, with one notice", async () => {
  const { bot, spawned } = await startAcpBot();
  const thread = await spawned("[[long 1500000]] [[long 1500000]] [[long 1500000]]");
  expect(bot.texts(thread).filter((text) => text.includes("The rest is left out"))).toHaveLength(1);
  const [answer] = bot.posts(thread).flatMap(({ files }) => files);
  expect(answer.data.length).toBeLessThanOrEqual(2_000_000);
});
