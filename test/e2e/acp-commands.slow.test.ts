import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startBot } from "../support/bot.ts";
import { SCRIPTED_AGENT, startAcpBot } from "./acp-bot.ts";

test("with no task, the agent starts in its folder on its model, and the first message finds it", async () => {
  const { bot, spawn, exchange, called, calls } = await startAcpBot();
  const cwd = join(bot.workspace, "api");
  mkdirSync(cwd);
  const thread = await spawn(undefined, { agent: ' "Scripted" ', cwd: "api", model: "LARGE" });
  await called("session/new");
  await exchange(thread, "[[status]]", `model=large effort=medium cwd=${cwd}`);
  expect(calls("initialize")).toHaveLength(1);
});

test.each([[[]], [["--legacy"]]])("the model comes from what it advertises, and is set again %j", async (flags) => {
  const { bot, spawn, exchange } = await startAcpBot({ flags });
  const thread = await spawn("[[status]]", { model: "huge" });
  await bot.shows(thread, "`scripted` has no model `huge`. It offers `small`, `large`.");
  const suggested = await bot.owner.autocomplete(thread, "acp model", "value", "");
  expect(suggested.map(({ value }) => value)).toEqual(["small", "large"]);
  expect(await bot.run(thread, "acp model")).toMatch(/`small`.*`large`/s);
  expect(await bot.run(thread, "acp model", { value: "l" })).toContain("more than one model");
  expect(await bot.run(thread, "acp model", { value: "lar" })).toContain("**LARGE**");

  await bot.restart();
  await exchange(thread, "[[status]]", "model=large");
});

test("/acp command runs one of the agent's own commands, also when its process has ended", async () => {
  const { bot, spawned } = await startAcpBot();
  const thread = await spawned("hello");
  expect((await bot.owner.autocomplete(thread, "acp command", "name", ""))[0]?.value).toBe("review");
  await bot.restart();
  expect(await bot.run(thread, "acp status")).toContain("the next message brings it back");
  expect(await bot.run(thread, "acp command", { name: "deploy" })).toMatch(/no command `deploy`.*`\/review`/s);
  await bot.run(thread, "acp command", { name: "/Review", input: "the parser" });
  await bot.shows(thread, "Reviewed: the parser");
});

test("only the owner lists and resumes a session from elsewhere, whose past is not charged", async () => {
  const { bot, home, spawned, exchange, configure } = await startAcpBot();
  const ada = bot.discord.addPerson("ada");
  configure({ config: { channels: { discord: { allowFrom: [ada.id] } } } });
  await bot.restart();
  mkdirSync(join(home, "sessions"), { recursive: true });
  const session = { sessionId: "terminal-1", cwd: bot.workspace, title: "At my desk", said: ["pear"], usd: 40 };
  writeFileSync(join(home, "sessions/terminal-1"), JSON.stringify(session));

  expect((await ada.command(bot.general, "acp sessions")).content).not.toContain("terminal-1");
  expect((await ada.command(bot.general, "acp spawn", { resume: "terminal-1" })).content).toContain("owner");
  expect(await bot.run(bot.general, "acp sessions")).toContain("`terminal-1` · At my desk");

  const thread = await spawned("[[recall]] [[cost 1]]", { resume: "terminal-1" });
  expect(bot.texts(thread).slice(1)).toEqual([
    "Recalled: pear",
    expect.stringMatching(/· unpriced, counted as \$0\.25 ·/),
  ]);
  await exchange(thread, "[[cost 0.5]]", /· \$0\.50$/);
});

test("a session that is open in a thread is resumed only once it is closed there", async () => {
  const { bot, spawned, calls } = await startAcpBot();
  const first = await spawned("[[say pear]]");
  const resume = calls("session/prompt")[0].params.sessionId;
  expect(await bot.run(bot.general, "acp spawn", { resume })).toContain(`open in <#${first}>`);
  expect(bot.discord.threads()).toHaveLength(1);

  await bot.run(first, "acp close");
  await bot.shows(await spawned("[[recall]]", { resume }), /Recalled: .*pear/s);
});

test("/acp doctor tries each agent, and leaves no process", async () => {
  const locked = { command: process.execPath, args: [SCRIPTED_AGENT, "--needs-login", "--no-list"] };
  const { bot, living } = await startAcpBot({ acp: { agents: { locked }, allowedAgents: ["scripted", "locked"] } });
  expect(await bot.run(bot.general, "acp doctor")).toMatch(
    /✅ \*\*scripted\*\* `scripted-agent 1.0.0` opened a session.*mode `default`.*\n❌ \*\*locked\*\* .*needs a login/,
  );
  expect(await bot.run(bot.general, "acp sessions", { agent: "locked" })).toContain("cannot list its sessions");
  expect(living()).toEqual([]);
});

test("a spawn that cannot work opens no thread, and names the fix", async () => {
  const { bot, configure } = await startAcpBot();
  const refusal = (options: object): Promise<string> => bot.run(bot.general, "acp spawn", { task: "hi", ...options });
  bot.env.PATH = bot.folder;
  configure({ acp: { allowedAgents: ["claude", "mine", "scripted"], agents: { mine: { command: "no-such-agent" } } } });
  await bot.restart();
  expect(await refusal({ agent: "claude" })).toContain("`npm install -g @agentclientprotocol/claude-agent-acp`");
  expect(await refusal({ agent: "mine" })).toContain("`acp.agents.mine.command`");
  expect(await refusal({ agent: "codex" })).toContain("`acp.allowedAgents`");
  expect(await refusal({ agent: "constructor" })).toContain("There is no coding agent `constructor`");
  expect(await refusal({ cwd: bot.folder })).toContain("workspace");

  configure({ acp: { enabled: false } });
  await bot.restart();
  expect(await refusal({})).toContain("`acp.enabled`");
  expect(bot.discord.threads()).toEqual([]);
});

test("with no default, the first built-in agent on PATH is used", async () => {
  const { bot, home, spawned, configure } = await startAcpBot();
  const script = `#!/bin/sh\nSCRIPTED_HOME='${home}' ARGUMENTS="$*" exec '${process.execPath}' '${SCRIPTED_AGENT}'\n`;
  writeFileSync(join(bot.folder, "gemini"), script, { mode: 0o755 });
  bot.env.PATH = bot.folder;
  configure({ acp: { defaultAgent: undefined } });
  await bot.restart();
  const suggested = await bot.owner.autocomplete(bot.general, "acp spawn", "agent", "");
  expect(suggested.map(({ value }) => value)).toEqual(["gemini", "scripted"]);
  expect(bot.texts(await spawned("[[env ARGUMENTS]]"))).toContain("ARGUMENTS=--acp");
});

test("with no agent installed, the commands say how to get one", async () => {
  const bot = await startBot({ env: { PATH: "/nowhere" } });
  for (const command of ["acp spawn", "acp doctor", "acp sessions"]) {
    expect(await bot.run(bot.general, command)).toContain("`npm install -g @agentclientprotocol/claude-agent-acp`");
  }
});
