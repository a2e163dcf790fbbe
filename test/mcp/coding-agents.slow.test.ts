import { spawn as spawnProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/base/clock.ts";
import { loadSettings } from "../../src/config/load.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { SCRIPTED_AGENT, startAcpBot } from "../e2e/acp-bot.ts";
import { eventually, call as modelCall } from "../support/bot.ts";
import { KEY, referenceServer, scripted } from "./fixture.ts";

const problem = await sandboxProblem(loadSettings("/nowhere", { PATH: process.env.PATH }));
const NESTING = { agents: { defaults: { subagents: { maxSpawnDepth: 2, maxChildrenPerAgent: 2 } } } };
const OUTCOME = /^(Result|Failed): .*\n-#/s;

/** Brackets are escaped, so that an order for a child is not taken for the parent's. */
const order = (tool, input = {}) =>
  `call ${tool} ${JSON.stringify(input).replaceAll("[[", "\\u005b[").replaceAll("]]", "]\\u005d")}`;

async function start(options = {}) {
  const started = await startAcpBot(options);
  if (options.acp?.sandbox) {
    const { home } = started;
    mkdirSync(home);
    const agent = { command: process.execPath, args: [SCRIPTED_AGENT], env: { SCRIPTED_HOME: home }, state: [home] };
    started.configure({ ...options, acp: { ...options.acp, agents: { scripted: agent } } });
    await started.bot.restart();
  }
  const thread = await started.spawned("[[tools]]");
  const use = async (tool, input) => (await started.exchange(thread, `[[${order(tool, input)}]]`, OUTCOME)).content;
  const listed = started.said(thread)[0].split(" ").slice(1);
  return { ...started, thread, use, listed, say: (text) => started.bot.owner.say(thread, text) };
}

test("an agent posts a file of its workspace unasked, and has only what policy leaves it", async () => {
  const { bot, thread, use, listed } = await start();
  expect(listed).toEqual(["message", "ask_user"]);
  writeFileSync(join(bot.workspace, "shot.txt"), "a picture");
  expect(await use("message", { text: "Look", path: "shot.txt" })).toContain("Result: Sent.");
  expect((await bot.shows(thread, /^Look/)).attachments).toMatchObject([{ filename: "shot.txt", size: 9 }]);
  expect(await use("message", { path: "../bobbin.json5" })).toMatch(/^Failed: .*outside the workspace/);
  expect(await use("message", { text: 7 })).toContain("Bad arguments for message");
  expect(await use("sessions_spawn", { task: "x" })).toContain("subagents.maxSpawnDepth (1) removes it");
  expect(await use("exec", { command: "true" })).toContain("There is no tool `exec`. Yours: message, ask_user.");
  expect(await bot.run(thread, "tools")).toMatch(
    /From Bobbin it has: `message`, `ask_user`\n.*maxSpawnDepth.*`sessions_spawn`/,
  );
  expect(await bot.run(thread, "audit")).not.toContain("bobbin: message");
});

test("an agent that was spawned without a task has its tools, and deny-all denies them", async () => {
  const { bot, spawn, exchange } = await startAcpBot({ acp: { permissionMode: "deny-all" } });
  const thread = await spawn();
  await exchange(thread, "[[tools]]", "Tools: message");
  await exchange(thread, `[[${order("message", { text: "Posted" })}]]`, "Not allowed");
  expect(bot.texts(thread)).not.toContain("Posted");
});

test("droid is offered its tools again when it drops them as it starts", async () => {
  const { bot, home, configure, spawn } = await startAcpBot();
  const droid = { command: process.execPath, args: [SCRIPTED_AGENT, "--drops-mcp"], env: { SCRIPTED_HOME: home } };
  configure({ acp: { agents: { droid }, defaultAgent: "droid" } });
  await bot.restart();
  const thread = await spawn(`[[${order("message", { text: "Posted" })}]]`);
  await bot.shows(thread, "**success**");
  expect((await bot.shows(thread, /^(Result|Failed): /)).content).toContain("Result: Sent.");
});

test("a child's report wakes the agent, whose run waits for it, and parallel spawns keep to the limit", async () => {
  const { bot, open, spawn, calls } = await startAcpBot({ config: NESTING });
  const child = order("sessions_spawn", { runtime: "acp", label: "Helper", task: "[[until go]] [[say plum]]" });
  const thread = await spawn(`${`[[aside ${child}]]`.repeat(3)} [[until spawned]] [[call sessions_yield]]`);
  await eventually(() => calls("mcp").length === 3);
  expect(calls("mcp").filter(({ params }) => params.text.includes("maxChildrenPerAgent"))).toHaveLength(1);
  open("spawned");
  await bot.shows(thread, "Result: End your turn now");
  expect(bot.texts(thread).join()).not.toContain("**success**");
  open("go");
  await bot.shows(thread, /Echo: .*Announce.*plum/s);
  await bot.shows(thread, "**success**");
});

test("an agent hands a job to a native child in a thread, and between turns it can only post", async () => {
  const { bot, thread, use, exchange, open } = await start({ config: NESTING });
  expect(await use("sessions_spawn", { task: "count sheep", thread: true })).toContain("accepted");
  await bot.shows(thread, /Echo: .*Announce.*count sheep/s);
  expect(await use("subagents")).toMatch(/^Result: 1\. /);
  const [spawn, post] = [order("sessions_spawn", { task: "late" }), order("message", { text: "Late" })];
  await exchange(thread, `[[say Over]] [[later spawn ${spawn}]] [[later post ${post}]]`, /^Over\n-#/);
  // One at a time, as a post would cut the refusal in two.
  open("spawn");
  await bot.shows(thread, "sessions_spawn works only during one");
  open("post");
  await bot.shows(thread, /^Late/);
});

test("a child's cost counts against its parent's budget", async () => {
  const { bot, thread, say } = await start({ config: { ...NESTING, budget: { sessionUsd: 1 } } });
  say(`[[${order("sessions_spawn", { runtime: "acp", label: "Spender", task: "[[cost 1]] [[say done]]" })}]]`);
  // Its own two turns have no price, and count as $0.25 each.
  await bot.shows(thread, "This session's budget is spent ($1.50 of $1.00)");
});

test("a turn's posts are limited, and the next turn can post again", async () => {
  const { bot, thread, say, use, called } = await start();
  say('[[call message {"text":"x"}]]'.repeat(51));
  expect((await called("mcp", 50)).params.text).toBe("Sent.");
  await bot.shows(thread, /^Failed: A turn can post 50 messages.*\n-#/s);
  expect(await use("message", { text: "y" })).toContain("Sent.");
});

test("a server's tool asks once, is audited and capped, and does not run once the agent has given up", async () => {
  const { bot, open, thread, say, use, listed, called, calls } = await start({
    config: (each) => ({
      tools: { deny: ["mcp__s__die"] },
      mcp: { servers: { s: scripted(each, "--awkward"), asks: { ...scripted(each), trustReadOnly: false } } },
    }),
  });
  expect(listed).toEqual(expect.arrayContaining(["message", "s__long", "asks__die"]));
  for (const name of listed) expect(`mcp__bobbin__${name}`).toMatch(/^[\w-]{1,64}$/);
  expect(await use(listed.find((name) => name.includes("very_long")))).toContain("long_name got {}");
  expect(listed).not.toContain("s__die");
  expect(await use("s__die")).toContain("tools.deny removes it");
  await use("s__long");
  expect(calls("mcp").at(-1).params.text).toMatch(/^y{15000,16000}\n.*the whole result is in /);

  say(`[[${order("asks__long", { why: "first" })}]]`);
  const question = await bot.shows(thread, /^✋/);
  expect(question.content).toContain('"why": "first"');
  await bot.clock.advance(20 * SECOND);
  await called("progress");
  await bot.owner.click(question, "Allow once");
  await bot.shows(thread, /^Result: y/, 2);
  expect(await bot.run(thread, "audit")).toContain("mcp__asks__long");

  say("[[aside call asks__daemon]] [[until tired]] [[giveup]] [[until over]] [[say Gave up.]]");
  await bot.shows(thread, /^✋.*daemon/s);
  open("tired");
  await eventually(() => !bot.texts(thread).some((text) => /^✋.*daemon/s.test(text)));
  open("over");
  await bot.shows(thread, /Gave up\.\n-#/);
  expect(await bot.run(thread, "audit")).not.toContain("mcp__asks__daemon");

  await use("s__grow");
  await eventually(async () => (await bot.running.tools.list()).some(({ name }) => name.endsWith("grown")));
  say("hello");
  await called("tools changed");
  expect(await use("s__grown")).toContain("grown got");
});

test("an agent finds one of 200 tools by search", async () => {
  const { use, listed } = await start({
    config: (each) => ({ mcp: { servers: { shop: scripted(each, "--tools=200") } } }),
  });
  expect(listed).toEqual(["message", "ask_user", "tool_search", "tool_call"]);
  expect(await use("tool_search", { query: "refund" })).toContain("mcp__shop__job_137");
  expect(await use("tool_call", { name: "mcp__shop__job_137", arguments: { id: "7" } })).toContain('got {"id":"7"}');
  expect(await use("tool_call", { name: "read", arguments: { path: "x" } })).toContain("There is no tool `read`");
});

test("a credential is good for its own session alone, and ends with the agent's process", async () => {
  const { bot, thread, use, spawned, calls, living } = await start();
  await spawned("[[tools]]");
  const [own, other] = calls("session/new").map(({ params }) => params.mcpServers[0].args[0]);
  expect(statSync(own).mode & 0o777).toBe(0o600);
  const [script, otherScript] = [own, other].map((file) => readFileSync(file, "utf8"));
  const credential = /[\da-f]{64}/;
  const ping = async (source) => {
    const child = spawnProcess(process.execPath, ["-e", source]);
    child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    const [said] = await Promise.race([once(child.stdout, "data"), once(child.stderr, "data")]);
    child.stdin.end();
    await once(child, "exit");
    return String(said);
  };
  expect(await ping(script)).toContain('"result"');
  expect(await ping(otherScript.replace(credential, credential.exec(script)[0]))).toContain("no longer serves");

  await bot.clock.advance(120 * MINUTE);
  await eventually(() => living().length === 0 && !existsSync(own));
  expect(await ping(script)).toContain("no longer serves");
  expect(await use("message", { text: "Back" })).toContain("Sent.");
  expect(credential.exec(readFileSync(own, "utf8"))[0]).not.toBe(credential.exec(script)[0]);
  expect(JSON.stringify([bot.logs, bot.texts(thread)])).not.toContain(credential.exec(script)[0]);
});

test.skipIf(problem)(
  "a confined agent is asked for a server's tool, gains no secret, and confines its child",
  async () => {
    const all = { command: process.execPath, args: [referenceServer("everything"), "stdio"], env: { API_KEY: KEY } };
    const { bot, thread, say, use, exchange } = await start({
      acp: { sandbox: true },
      config: { ...NESTING, mcp: { servers: { all } } },
      script: ({ last }) =>
        last.role === "tool" ? "tried" : modelCall("exec", { command: "touch inside ../outside" }),
    });
    say("[[call all__get-env]]");
    await bot.owner.click(await bot.shows(thread, /^✋.*get-env of all/s), "Allow once");
    expect((await bot.shows(thread, OUTCOME)).content).toContain('"API_KEY": "[secret]"');
    say("[[call all__get-tiny-image]]");
    await bot.owner.click(await bot.shows(thread, /^✋.*get-tiny-image/s), "Allow once");
    await bot.shows(thread, /^Result: .*image\/png/s);

    // Its variables, the config, and its own record of all that it was told.
    const look = `env > seen; cat ${bot.folder}/bobbin.json5 ~/agent/calls.jsonl >> seen; ls ${bot.dataDir}/sandbox/sessions/*/*.cjs`;
    await bot.spawned("[[tools]]", {}, { command: "acp spawn" });
    const { content } = await exchange(thread, `[[run ${look}]]`, /Ran:.*\n-#/s);
    expect(content.match(/\.cjs/g)).toHaveLength(1);
    const seen = readFileSync(join(bot.workspace, "seen"), "utf8");
    expect(seen).toContain("mcpServers");
    expect(seen).not.toContain(KEY);

    await use("sessions_spawn", { task: "try it" });
    await bot.shows(thread, /Echo: .*Announce.*tried/s);
    expect([join(bot.workspace, "inside"), join(bot.folder, "outside")].map(existsSync)).toEqual([true, false]);
  },
);
