import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { bobbin, Program } from "../../bench/program.ts";
import { echo, eventually, hang, startBot } from "../support/bot.ts";
import { postgres } from "./server.ts";

/** The last release of format 1. It is built from the history, unless FORMAT_1_BUILD names a built checkout of it. */
const RELEASE = "a31e671";
const folder = process.env.FORMAT_1_BUILD ?? resolve("dist", `release-${RELEASE}`);
const released = (command) => [join(folder, "dist/bin/bobbin.js"), command];

beforeAll(() => {
  if (existsSync(released("start")[0])) return;
  mkdirSync(folder, { recursive: true });
  execFileSync("tar", ["-x", "-C", folder], {
    input: execFileSync("git", ["archive", RELEASE], { maxBuffer: 2 ** 28 }),
  });
  if (!existsSync(join(folder, "node_modules"))) symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: folder });
}, 180_000);

test.each(["SQLite", "PostgreSQL"])("what the release left in %s goes on, through a kill", async (kind) => {
  let isOld = true;
  const script = (request) => (isOld && request.prompt.endsWith("unfinished") ? hang() : echo(request));
  const bot = await startBot({ script, start: false, config: { acp: undefined } });
  const shared = kind === "PostgreSQL" ? { DATABASE_URL: await postgres.addDatabase() } : undefined;
  function launch(args) {
    const own = args.includes("worker") ? { BOBBIN_WORKER: "a", BOBBIN_DATA_DIR: join(bot.folder, "a") } : {};
    const program = new Program({ args, cwd: bot.folder, env: { ...bot.env, ...shared, ...own } });
    onTestFinished(() => program.end("SIGKILL"));
    return program;
  }
  const startAll = (build) =>
    Promise.all((shared ? ["start", "worker"] : ["start"]).map((command) => launch(build(command)).ready()));

  const [front, worker] = await startAll(released);
  const done = await bot.spawned("hello", { label: "Notes" });
  const open = await bot.spawn("unfinished");
  await eventually(() => bot.model.requests.some(({ prompt }) => prompt.endsWith("unfinished")));
  await front.end("SIGKILL");
  if (worker) {
    const early = launch(bobbin("start"));
    expect(await early.exited).not.toBe(0);
    expect(early.lines.join()).toContain("an older one still runs on it: worker a.");
    await worker.end("SIGKILL");
  }

  isOld = false;
  // Only once, as a turn that is cut off three times is given up.
  const killed = launch(bobbin("start"));
  await delay(400);
  await killed.end("SIGKILL");
  const running = await startAll(bobbin);
  await bot.shows(open, "**success**");
  bot.owner.say(done, "again");
  await bot.shows(done, "echo: again");
  expect(await bot.run(bot.general, "subagents info", { target: "notes" })).toContain("**Notes**");
  expect(await bot.run(bot.general, "search", { query: "hello" })).toContain(`<#${done}>`);
  await eventually(async () => (await bot.run(bot.general, "tasks")).match(/succeeded/g)?.length === 2);
  expect(bot.texts(open).filter((text) => text.includes("**success**"))).toHaveLength(1);

  await Promise.all(running.map((program) => program.end("SIGKILL")));
  const older = launch(released("start"));
  await older.exited;
  expect(older.lines.join()).toContain("has format 3, from a newer Bobbin");
});
