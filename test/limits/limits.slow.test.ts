import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import { sandboxProblem } from "../../src/workspace/sandbox/sandbox.ts";
import { startAcpBot } from "../e2e/acp-bot.ts";
import { call, eventually, startBot } from "../support/bot.ts";
import { startProject } from "../support/project.ts";

const problem = await sandboxProblem(loadSettings("/nowhere", { PATH: process.env.PATH }));
const limited = (limits, mode = "off") => ({
  agents: { defaults: { sandbox: { mode, limits } } },
  tools: { exec: { ask: "off" } },
});

const CROWD = "for i in $(seq 24); do sleep 60 & done; wait";
const HOG = `${process.execPath} -e 'const held = Buffer.alloc(220e6, 1); setTimeout(() => held, 60000)'`;
/** Ten shells share one value of 20 MB, which each one's resident size counts in full. */
const SHARERS = "printf -v big %20000000s; for i in $(seq 10); do (sleep 3; :) & done; wait; echo shared";
const GROWER = "for i in $(seq 100); do head -c 500000 /dev/zero >> big; sleep 0.2; done";

/** Runs a prompt's `$ ` line, or its `& ` line in the background, and answers with the result. */
function model({ prompt, messages }) {
  const [, how, command] = /^([$&]) (.*)/m.exec(prompt) ?? [];
  if (messages.at(-1).role === "tool") return `Result: ${messages.at(-1).text}`;
  return command ? call("exec", { command, background: how === "&" }) : `Heard: ${prompt}`;
}

test.for(["off", "all"])("each limit ends only its own session's command, with sandbox %s", async (mode, { skip }) => {
  skip(process.platform !== "linux" || (mode === "all" && problem !== undefined));
  const bot = await startBot({ script: model, config: limited({ memoryMb: 150, processes: 28, diskMb: 2 }, mode) });
  const [hog, sharers, grower] = [
    await bot.spawn(`$ ${HOG}`),
    await bot.spawn(`$ ${SHARERS}`),
    await bot.spawn(`$ ${GROWER}`),
  ];
  const crowd = await bot.spawn(`& ${CROWD.replace("24", "30")}`);

  await bot.shows(hog, /^Result: .*limit of 150 MB of memory.*sandbox.limits.memoryMb/s);
  await bot.shows(hog, /^⛔ A command was ended.*150 MB/);
  await bot.shows(crowd, /^⛔.*limit of 28 processes/);
  bot.owner.say(crowd, "What happened?");
  await bot.shows(crowd, /^Heard: .*limit of 28 processes/s);
  await bot.shows(sharers, "Result: shared");
  await eventually(() => bot.texts(grower).some((text) => /^Result: .*limit of 2 MB on disk/s.test(text)), 25_000);
  bot.owner.say(grower, "$ sleep 2.5; rm big; echo deleted");
  await bot.shows(grower, "Result: deleted");
  expect(existsSync(join(bot.workspace, "big"))).toBe(false);
});

test("a coding agent outlives its command, and hears why that was ended", async () => {
  const { bot, spawn, calls, exchange } = await startAcpBot({
    acp: { permissionMode: "approve-all" },
    config: limited({ processes: 12 }),
  });
  const thread = await spawn(`[[run ${CROWD}]] [[say Still here.]]`);
  await bot.shows(thread, /^⛔ A command was ended.*limit of 12 processes/);
  await bot.shows(thread, "**success**");
  await exchange(thread, "[[say Again.]]", "Again.");
  expect(calls("initialize")).toHaveLength(1);
  expect(JSON.stringify(calls("session/prompt")[1].params)).toContain("limit of 12 processes");
});

test("a check that passes a limit fails, and its card names the limit", async () => {
  const { bot, startTask } = await startProject({
    script: model,
    project: { check: CROWD, sandbox: false, fixAttempts: 0 },
    config: limited({ processes: 12 }),
  });
  const thread = await startTask("edit\n$ echo more >> cart.txt");
  await bot.shows(thread, /Check failed.*limit of 12 processes.*sandbox.limits.processes/s);
});

test("commands that are over in a moment cannot take a worktree past its disk limit for long", async () => {
  const { bot, startTask } = await startProject({
    script: () => call("exec", { command: "head -c 3000000 /dev/urandom >> big" }),
    files: { ".gitignore": "big\n" },
    project: { sandbox: false },
    config: limited({ diskMb: 2 }),
  });
  const thread = await startTask("grow");
  await bot.shows(thread, /^⛔ The work was stopped.*limit of 2 MB on disk/);
  await bot.shows(thread, "**Stopped**");
  expect(
    bot.model.requests
      .at(-1)
      .messages.map(({ text }) => text)
      .join(),
  ).toContain("limit of 2 MB on disk");
});
