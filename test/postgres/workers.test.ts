import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/base/clock.ts";
import { SCRIPTED_AGENT } from "../e2e/acp-bot.ts";
import { call, echo, eventually, gate, hang, wordsOf } from "../support/bot.ts";
import { startCluster } from "./cluster.ts";

/** Does what the last line of a prompt says. */
function obey(request) {
  const { last, prompt } = request;
  const order = wordsOf(prompt).at(-1);
  if (last.role === "tool")
    return last.text.includes('"accepted"') ? call("sessions_yield") : `tool said: ${last.text}`;
  if (prompt.includes("[Announce]")) return `child said: ${/Result:\n(.*)/.exec(prompt)[1]}`;
  if (order === "hang") return hang();
  const [, tool, input] = /^(\w+) (\{.*\})$/.exec(order) ?? [];
  return tool ? call(tool, JSON.parse(input)) : echo(request);
}

/** For a test that counts a day's spending. The processes have the real clock, so a midnight that is near must pass. */
const clearOfMidnight = () => eventually(() => DAY - (Date.now() % DAY) > MINUTE, 2 * MINUTE);

test("sessions go to the least busy worker; approvals, stops and the child limit hold across workers", async () => {
  const cluster = await startCluster({
    script: obey,
    config: { agents: { defaults: { subagents: { maxChildrenPerAgent: 3 } } } },
  });
  const { bot } = cluster;
  const hanging = await bot.spawn("hang");
  const asking = await bot.spawn('exec {"command":"pwd"}');
  const homes = [await cluster.workerOf(hanging), await cluster.workerOf(asking)];
  expect(homes.toSorted()).toEqual(["a", "b"]);
  await bot.shows(asking, "```sh\npwd");
  const third = await bot.spawn("hang");
  const fourth = await bot.spawn("fourth");
  await bot.shows(fourth, "Queued, next to start");
  await bot.run(third, "stop");
  await bot.shows(fourth, "echo: fourth");
  await bot.shows(fourth, "**success**");

  const doctor = cluster.launch(["doctor"]);
  await doctor.exited;
  expect(doctor.lines.join("\n")).toMatch(/\ba\b.*1 .*\n.*\bb\b.*1 /);

  await bot.owner.click(await bot.shows(asking, "```sh\npwd"), "Allow once");
  await bot.shows(asking, `tool said: ${cluster.workspaceOf(homes[1])}`);
  expect(await bot.run(hanging, "stop")).toMatch(/^Stopped/);
  await bot.shows(hanging, /\*\*stopped\*\*.*\nStopped by/);
});

test("a nested spawn stays on its parent's worker, and a steer reaches a running turn", async () => {
  const steered = gate();
  const script = async (request) => {
    if (request.last.text.endsWith("\nslow"))
      return steered.opened.then(() => call("memory_get", { path: "MEMORY.md" }));
    return obey(request);
  };
  const cluster = await startCluster({ script, config: { agents: { defaults: { subagents: { maxSpawnDepth: 2 } } } } });
  const { bot } = cluster;
  const parent = await bot.spawn('sessions_spawn {"task":"slow","thread":true,"context":"isolated","label":"child"}');
  const { id: child } = await bot.discord.waitFor(() => bot.discord.threads().find(({ name }) => name === "child"));
  await eventually(() => bot.model.requests.some(({ last }) => last.text.endsWith("\nslow")));
  expect(await cluster.workerOf(child)).toBe(await cluster.workerOf(parent));

  await bot.run(child, "subagents steer", { message: "turn left" });
  await eventually(async () => (await bot.run(child, "session status")).includes("2 messages"));
  steered.open();
  await bot.shows(parent, "child said: echo: turn left");
  await bot.shows(parent, "**success**");
});

test("files and diffs need no shared disk", async () => {
  const cluster = await startCluster({ script: obey, workers: ["a"] });
  const { bot } = cluster;
  const repository = cluster.workspaceOf("a");
  mkdirSync(repository, { recursive: true });
  writeFileSync(join(repository, "old.txt"), "old\n");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: repository });
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "first"],
  ])
    git(...args);

  const large = "a line of the file\n".repeat(2000);
  const thread = await bot.spawned(`write ${JSON.stringify({ path: "new.txt", content: "new\n" })}`, {
    worktree: true,
  });
  bot.owner.say(thread, "", { files: [{ name: "notes.txt", data: `${large}message {"path":"new.txt"}` }] });
  const sentBack = await bot.discord.waitFor(() => bot.posts(thread).find(({ files }) => files.length > 0));
  expect(bot.model.requests.some(({ prompt }) => prompt.includes(large))).toBe(true);
  expect([sentBack.files[0].name, String(sentBack.files[0].data)]).toEqual(["new.txt", "new\n"]);

  const diff = await bot.owner.command(thread, "session diff");
  expect(String(diff.files[0].data)).toContain("+++ b/new.txt");
  expect(existsSync(join(cluster.dataDirOf("discord"), "worktrees"))).toBe(false);
});

test("a spawn goes only where its coding agent is, and a day's budget counts every worker", async () => {
  const cluster = await startCluster({
    script: (request) => ({ text: echo(request), usage: { input: 600_000, output: 0 } }),
    start: false,
  });
  const { bot } = cluster;
  const programs = join(bot.folder, "programs");
  mkdirSync(programs);
  writeFileSync(join(programs, "only-on-b"), `#!/bin/sh\nexec "${process.execPath}" "${SCRIPTED_AGENT}"\n`, {
    mode: 0o755,
  });
  cluster.configure({ acp: { agents: { mine: { command: "only-on-b" } } }, budget: { dailyUsd: 1 } });
  await cluster.start("discord");
  expect(await bot.run(bot.general, "subagents spawn", { task: "anybody?" })).toMatch(
    /^No worker is running.*bobbin worker/,
  );
  expect(bot.discord.threads()).toEqual([]);

  await Promise.all([cluster.start("a"), cluster.start("b", { PATH: `${programs}:${process.env.PATH}` })]);
  await clearOfMidnight();
  const acp = await bot.spawned("[[cost 0.5]] [[say paid]]", { agent: "mine" }, { command: "acp spawn" });
  const native = await bot.spawned("costs 60 cents");
  expect([await cluster.workerOf(acp), await cluster.workerOf(native)]).toEqual(["b", "a"]);
  for (const thread of [acp, native]) {
    bot.owner.say(thread, "more");
    await bot.shows(thread, "budget.dailyUsd");
  }
});

test("the Discord process shows the model that a worker's own key picks", async () => {
  const config = (bot) => ({
    models: { providers: { local: { models: [] }, openrouter: { baseUrl: bot.model.baseUrl } } },
    agents: { defaults: { model: undefined } },
  });
  const cluster = await startCluster({ config, start: false });
  await Promise.all([cluster.start("discord"), cluster.start("a", { OPENROUTER_API_KEY: "only-the-worker-has-it" })]);
  const thread = await cluster.bot.spawned("hello");
  const replies = await Promise.all(
    ["session status", "session model"].map((command) => cluster.bot.run(thread, command)),
  );
  for (const text of replies) expect(text).toContain("`openrouter/");
  // The intro has room only for the end of the name.
  const [, model] = /`(openrouter\/.*?)`/.exec(replies[0]);
  expect(cluster.bot.texts(thread)[0]).toContain(`${model.slice(-25)}\``);
});

test("a second process under a live name is refused", async () => {
  const cluster = await startCluster({ workers: ["a"] });
  const [worker, front] = [cluster.launch(["worker"], { BOBBIN_WORKER: "a" }), cluster.launch(["start"])];
  expect([await worker.exited, await front.exited]).toEqual([1, 1]);
  expect(worker.lines).toEqual([expect.stringContaining("BOBBIN_WORKER")]);
  expect(front.lines).toEqual([expect.stringContaining("Another `bobbin start`")]);
});

test("a store that is copied from SQLite keeps its threads, transcripts and open work", async () => {
  let stalls = true;
  const script = (request) => (stalls && request.prompt.endsWith("unfinished") ? hang() : echo(request));
  const cluster = await startCluster({ script, start: false });
  const { bot } = cluster;
  await clearOfMidnight();
  await bot.start();
  const thread = await bot.spawned("before the move");
  bot.owner.say(thread, "unfinished");
  await eventually(() => bot.model.requests.length === 2);
  const tooEarly = cluster.launch(["copy-to-postgres", "--worker", "a"]);
  expect([await tooEarly.exited, tooEarly.lines.join()]).toEqual([
    1,
    expect.stringContaining("Another Bobbin is running"),
  ]);
  await bot.stop();
  stalls = false;

  const before = readFileSync(join(bot.dataDir, "bobbin.db"));
  const copy = cluster.launch(["copy-to-postgres", "--worker", "a"]);
  expect([await copy.exited, copy.lines[0]]).toEqual([0, "Copied 1 session and 1 binding."]);
  expect(readFileSync(join(bot.dataDir, "bobbin.db")).equals(before)).toBe(true);
  const again = cluster.launch(["copy-to-postgres", "--worker", "a"]);
  expect([await again.exited, again.lines.join()]).toEqual([1, expect.stringContaining("already holds sessions")]);

  await Promise.all([cluster.start("discord"), cluster.start("a", { BOBBIN_DATA_DIR: bot.dataDir })]);
  await bot.shows(thread, "echo: unfinished");
  bot.owner.say(thread, "after the move");
  await bot.shows(thread, /echo: after the move\n-# /);
  expect(bot.model.requests.at(-1).messages[0].text).toContain("before the move");
  expect(bot.texts(thread).filter((text) => text.startsWith("echo"))).toHaveLength(3);
  expect(await bot.run(thread, "usage")).toMatch(/People today.*\n.* 60 out/);
});
