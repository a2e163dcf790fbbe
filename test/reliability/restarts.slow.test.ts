import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { MINUTE } from "../../src/base/clock.ts";
import { processTable } from "../../src/workspace/processes/process-table.ts";
import { call, echo, eventually, gate, hang, startBot } from "../support/bot.ts";
import { echoed, startWatched } from "./helpers.ts";

test("after a real kill -9 the bot starts again at once, ends what was left running, and runs nothing twice", {
  timeout: 120_000,
}, async () => {
  const command = "sleep 600 & echo $$ $! >> pids; wait";
  const script = ({ last }) => (last.role === "user" ? call("exec", { command }) : `Told: ${last.text}`);
  const bot = await startBot({ script, config: { tools: { exec: { ask: "off" } } }, start: false });
  const launch = () => {
    const program = new Program({ args: bobbin("start"), cwd: bot.folder, env: bot.env });
    onTestFinished(() => program.end("SIGTERM"));
    return program;
  };
  const first = await launch().ready();
  const thread = await bot.spawn("work");
  const file = join(bot.workspace, "pids");
  const pids = () => readFileSync(file, "utf8").match(/\d+/g).map(Number);
  const running = () => pids().filter((pid) => processTable.find(pid)?.zombie === false);
  await eventually(() => existsSync(file) && running().length === 2);
  await expect(bot.start()).rejects.toThrow(/Another Bobbin is running.*BOBBIN_DATA_DIR/);

  await first.end("SIGKILL");
  expect(running()).toHaveLength(2);
  await launch().ready();
  expect(running()).toEqual([]);
  await bot.shows(thread, /Told: .*outcome is unknown/);
  await bot.shows(thread, "**success**");
  expect(pids()).toHaveLength(2);
});

test("a turn that is interrupted three times is given up, and the thread is told and goes on", async () => {
  const bot = await startWatched({ script: (request) => (request.prompt.endsWith("cursed") ? hang() : echo(request)) });
  const thread = await bot.spawn("cursed");
  for (const asked of [1, 2, 3]) {
    await eventually(() => bot.model.requests.length === asked);
    await bot.restart();
  }
  await bot.shows(thread, /\*\*unknown\*\*.*stopped three times/s);
  expect(await bot.run(bot.general, "tasks")).toContain("lost");
  bot.owner.say(thread, "next");
  await bot.shows(thread, "next");
  expect(bot.model.requests).toHaveLength(4);
  expect(bot.texts(thread).filter((text) => text.includes("**unknown**"))).toHaveLength(1);
});

test("an approval works after a restart and twenty minutes, and later says that it has lapsed", async () => {
  const script = ({ last }) => (last.role === "user" ? call("exec", { command: "echo it ran" }) : `Told: ${last.text}`);
  const bot = await startWatched({ script });
  const [early, late] = [await bot.spawn("early"), await bot.spawn("late")];
  const isApproval = ({ components }) => JSON.stringify(components).includes("Allow once");
  const approvalIn = (thread) => eventually(() => bot.posts(thread).find(isApproval) ?? false);
  const stale = structuredClone(await approvalIn(late));
  await bot.stop();
  bot.clock.advance(20 * MINUTE);
  await bot.start();
  await bot.owner.click(await approvalIn(early), "Allow once");
  await bot.shows(early, "Told: it ran");

  await bot.stop();
  bot.clock.advance(11 * MINUTE);
  await bot.start();
  await bot.shows(late, "Told: Nobody answered in 30 minutes");
  expect((await bot.owner.clickForReply(stale, "Allow once")).content).toContain("lapsed");
});

test("a child that hangs times out across a restart, wakes its parent and frees its slot", async () => {
  const script = (request) => {
    const { prompt, last } = request;
    if (prompt.endsWith("\nhang")) return hang();
    if (prompt.startsWith("[Subagent Task]")) return echo(request);
    if (prompt.includes("[Announce]")) return `Heard ${/Status: (\w+)/.exec(prompt)[1]}.`;
    return last.role === "user"
      ? call("sessions_spawn", { task: "hang", runTimeoutSeconds: 300 })
      : call("sessions_yield");
  };
  const bot = await startWatched({ script, config: { agents: { defaults: { subagents: { maxConcurrent: 1 } } } } });
  const dm = bot.owner.dm();
  bot.owner.say(dm, "delegate");
  await eventually(() => bot.model.requests.length === 3);
  const queued = await bot.spawn("needs the slot");
  await bot.stop();
  bot.clock.advance(5 * MINUTE);
  await bot.start();
  await bot.shows(dm, "Heard timeout.");
  await bot.shows(queued, "**success**");
  await bot.idle();
  expect(bot.texts(dm).filter((text) => text.includes("Heard"))).toHaveLength(1);
});

test("the task has the first turn, even when somebody writes while its thread is still being set up", async () => {
  const bot = await startWatched();
  const joining = gate();
  bot.discord.intercept(({ path }) => (path.includes("/thread-members/") ? joining.opened : undefined));
  const spawning = bot.spawn("task");
  await eventually(async () => (await bot.database.rowsIn("bindings")) === 1);
  bot.owner.say(bot.discord.threads()[0].id, "eager");
  await eventually(async () => (await bot.database.rowsIn("mail")) > 0 || bot.model.requests.length > 0);
  joining.open();
  const thread = await spawning;
  await bot.shows(thread, "**success**");
  await bot.shows(thread, "eager");
  expect(echoed(bot, thread)).toEqual(["task", "eager"]);
});
