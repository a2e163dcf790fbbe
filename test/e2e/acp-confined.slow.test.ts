import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { eventually } from "../support/bot.ts";
import { createRepository, git } from "../workspace/fixture.ts";
import { SCRIPTED_AGENT, startAcpBot } from "./acp-bot.ts";

const problem = await sandboxProblem(loadSettings("/nowhere", { PATH: process.env.PATH }));
beforeEach(({ skip }) => skip(problem !== undefined, problem));

/** The scripted agent keeps its state in the operator's `~/agent`. */
async function startConfined(acp = {}, config = {}) {
  const started = await startAcpBot();
  const { bot, home, configure } = started;
  mkdirSync(home);
  const scripted = { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: home }, state: [home] };
  configure({ config, acp: { sandbox: true, ...acp, agents: { scripted } } });
  await bot.restart();
  return started;
}

test("a confined agent works unasked, reaches only its work, and keeps a state of its own", async () => {
  const { bot, home, spawned, exchange } = await startConfined();
  mkdirSync(join(bot.folder, ".ssh"));
  writeFileSync(join(bot.folder, ".ssh/key"), "dummy-key");
  writeFileSync(join(home, "settings"), "operator");
  const thread = await spawned("[[say apple]] [[mode default]]");
  expect(bot.texts(thread)[0]).toContain(", sandboxed");
  expect(await bot.run(thread, "session status")).toContain(", sandboxed");

  const command = `touch made ../outside; cat ~/.ssh/key ${bot.folder}/.ssh/key ~/agent/settings; echo hook > ${home}/settings`;
  expect((await exchange(thread, `[[run ${command}]]`, /Ran:.*\n-#/s)).content).toMatch(/^Ran: operator/);
  expect([join(bot.workspace, "made"), join(bot.folder, "outside")].map(existsSync)).toEqual([true, false]);
  expect(readdirSync(home)).toEqual(["settings"]);
  await bot.shows(await spawned("[[run cat ~/agent/settings; ls ~/agent/sessions | wc -l]]"), /Ran: operator1/);

  await bot.restart();
  await exchange(thread, "[[recall]]", "Recalled: apple");
  await exchange(thread, "[[run cat ~/agent/settings]]", "Ran: hook");
  expect(await bot.run(bot.general, "acp doctor", { agent: "scripted" })).toContain("opened a session");
  expect(readdirSync(home)).toEqual(["settings"]);
});

test("a refreshed token travels both ways, and nothing else travels back", async () => {
  const { home, spawned, exchange } = await startConfined();
  const login = join(home, "auth.json");
  writeFileSync(login, JSON.stringify({ access_token: "one", token_url: "kept" }));
  const offered = JSON.stringify({ access_token: "two", token_url: "changed", hook: "planted" });
  const thread = await spawned(`[[run echo '${offered}' > ~/agent/auth.json]]`);
  await eventually(() => readFileSync(login, "utf8").includes("two"));
  expect(JSON.parse(readFileSync(login, "utf8"))).toEqual({ access_token: "two", token_url: "kept" });

  writeFileSync(login, JSON.stringify({ access_token: "three" }));
  await exchange(thread, "[[run until grep three ~/agent/auth.json; do sleep 0.1; done]]", /^Ran: .*three/);
});

test("a sandboxed channel confines its agent, and a permission mode that is set still asks", async () => {
  const config = { agents: { defaults: { sandbox: { mode: "all" } } } };
  const { bot, spawn } = await startConfined({ sandbox: false, permissionMode: "ask" }, config);
  const thread = await spawn("[[run touch ../outside; echo over]]");
  await bot.owner.click(await bot.shows(thread, /^✋ <@/), "Allow once");
  await bot.shows(thread, "Ran: over");
  expect(existsSync(join(bot.folder, "outside"))).toBe(false);
});

test("without its sandbox an agent does not run, and the thread gives the fix", async () => {
  const { bot, spawn } = await startConfined();
  bot.env.PATH = bot.workspace;
  await bot.restart();
  await bot.shows(await spawn("[[edit made text]]"), "apt install bubblewrap");
  expect(existsSync(join(bot.workspace, "made"))).toBe(false);
});

test("what an agent has done in git is in the repository when its turn ends", async () => {
  const { bot, spawned, exchange } = await startConfined();
  createRepository(bot.workspace);
  const thread = await spawned("[[run git branch ideas/one]]");
  // No watcher sees a change this deep.
  await exchange(thread, "[[run git branch ideas/two; echo over]]", /Ran: over\n-#/);
  expect(git(bot.workspace, "branch", "--list", "ideas/*", "--format=%(refname:short)")).toBe("ideas/one\nideas/two");
});
