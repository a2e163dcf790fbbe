import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { getPriority } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { ShuttingDown } from "../../src/base/errors.ts";
import { processTable, psTable } from "../../src/workspace/processes/process-table.ts";
import { type Child, Processes } from "../../src/workspace/processes/processes.ts";
import { findOnPath } from "../../src/workspace/programs/find-program.ts";
import { createSite, isAlive, put, type Site, TOKEN, textOf } from "./fixture.ts";

async function startScript(site: Site, owner: string, command: string, script: string): Promise<[Child, number]> {
  const args = [command === "sh" ? "-c" : "-e", script];
  const child = await site.processes.spawn(owner, { command, args, cwd: site.workspace });
  const [printed] = await once(child.process.stdout, "data");
  return [child, Number(String(printed))];
}

/** Starts a process in a session of its own, prints its pid, and exits when its input closes. */
const daemon = (env: string): string => `
  const child = require("node:child_process").spawn("/bin/sleep", ["60"], { detached: true, stdio: "ignore", env: ${env} });
  child.unref(); console.log(String(child.pid)); process.stdin.resume();`;

test("a child gets the allow-list and its own variables, and no secret", async () => {
  const { processes, workspace } = createSite({ env: { https_proxy: "proxy", OTHER_KEY: "hidden" } });
  const child = await processes.spawn("a", { command: "env", args: [], cwd: workspace, env: { MINE: "yes" } });
  const printed = await text(child.process.stdout);
  expect(printed).toContain("MINE=yes");
  expect(printed).toContain("https_proxy=proxy");
  expect(printed).not.toMatch(new RegExp(`${TOKEN}|hidden`));
  expect(await child.exited).toEqual({ code: 0, signal: null });
});

test.skipIf(process.platform !== "linux").each([
  [undefined, 5, 500],
  ["lowest", 19, 1000],
] as const)("a child's first descendant already yields to Bobbin: priority %s", async (priority, nice, score) => {
  const { processes, workspace } = createSite();
  const spec = { command: "sh", args: ["-c", "nice; cat /proc/self/oom_score_adj"], cwd: workspace };
  const printed = await text((await processes.spawn("a", spec, { priority })).process.stdout);
  const ownScore = Math.max(Number(textOf("/proc/self/oom_score_adj")), 0);
  expect(printed).toBe(`${Math.min(getPriority() + nice, 19)}\n${Math.min(ownScore + score, 1000)}\n`);
});

test("a program that cannot start is refused, and so is any after close", async () => {
  const { processes, workspace } = createSite();
  const spec = { command: "no-such-program", args: [], cwd: workspace };
  await expect(processes.spawn("a", spec)).rejects.toThrow("Cannot start `no-such-program`");
  await processes.close();
  await expect(processes.spawn("a", spec)).rejects.toThrow(ShuttingDown);
});

test.each([
  ["an orphan with no environment", "sh", "(env -i /bin/sleep 60 & echo $!); read line"],
  ["a child in its own session with no environment", process.execPath, daemon("{}")],
  ["a process that ignores SIGTERM", "sh", "trap '' TERM; sleep 60 & echo $!; wait"],
])("end leaves no descendant: %s", async (_, command, script) => {
  const site = createSite();
  const [child, pid] = await startScript(site, "a", command, script);
  expect(isAlive(pid)).toBe(true);
  await child.end();
  expect(isAlive(pid)).toBe(false);
  expect(readdirSync(join(site.home, "data/processes"))).toEqual([]);
});

test.each([
  ["by its marker", "process.env", false],
  ["by a note taken earlier", "{}", true],
])("an orphan in its own session is found %s", async (_, env, notes) => {
  const [child, pid] = await startScript(createSite(), "a", process.execPath, daemon(env));
  if (notes) await child.noteDescendants();
  child.process.stdin.end();
  await child.exited;
  await child.end();
  expect(isAlive(pid)).toBe(false);
});

test("endAllOf spares other sessions", async () => {
  const site = createSite();
  const [, mine] = await startScript(site, "a", "sh", "echo $$; read line");
  const [, theirs] = await startScript(site, "b", "sh", "echo $$; read line");
  await site.processes.endAllOf("a");
  expect([isAlive(mine), isAlive(theirs)]).toEqual([false, true]);
});

const deadBot = { pid: process.pid, started: -1 };

function changeRecord({ home }: Site, change: (record: { family: object }) => object): void {
  const folder = join(home, "data/processes");
  for (const name of readdirSync(folder))
    put(folder, { [name]: JSON.stringify(change(JSON.parse(textOf(folder, name)))) });
}

const restart = ({ settings }: Site): Promise<void> =>
  new Processes(settings, pino({ level: "silent" })).endLeftovers();

test("leftovers are ended only once their bot is dead", async () => {
  const site = createSite();
  await restart(site);
  expect(existsSync(join(site.home, "data/processes"))).toBe(false);
  const [, pid] = await startScript(site, "a", "sh", "sleep 60 & echo $!; wait");
  await restart(site);
  expect(isAlive(pid)).toBe(true);
  changeRecord(site, (record) => ({ ...record, bot: deadBot }));
  await restart(site);
  expect(isAlive(pid)).toBe(false);
});

test.each(["a reused pid", "another boot"])("a record spares a stranger: %s", async (kind) => {
  const site = createSite();
  const stranger = spawn("sleep", ["60"], { detached: true });
  onTestFinished(() => void stranger.kill());
  const { pid = 0, started = 0 } = processTable.find(stranger.pid ?? 0) ?? {};
  const reused = kind === "a reused pid";
  const leader = { pid, started: reused ? started - 1 : started };
  const marker = crypto.randomUUID();
  const record = {
    bootId: reused ? processTable.bootId() : "earlier",
    bot: deadBot,
    family: { marker, leader, known: [leader] },
  };
  put(join(site.home, "data/processes"), { [marker]: JSON.stringify(record), damaged: "{" });
  await restart(site);
  expect(isAlive(pid)).toBe(true);
  expect(readdirSync(join(site.home, "data/processes"))).toEqual([]);
});

test.skipIf(!existsSync("/bin/ps"))("ps shows a child's parent, group, start and marker", async () => {
  const [, pid] = await startScript(
    createSite(),
    "a",
    process.execPath,
    "console.log(String(process.pid)); process.stdin.resume()",
  );
  expect(psTable.find(pid)).toMatchObject({ pid, parent: process.pid, group: pid, zombie: false });
  expect((await psTable.list()).find((entry) => entry.pid === pid)?.started).toBeGreaterThan(0);
  expect(await psTable.hasVariable(pid, "BOBBIN_PROCESS=")).toBe(true);
  expect(await psTable.hasVariable(pid, "BOBBIN_PROCESS=other")).toBe(false);
});

test("findOnPath finds only programs", () => {
  const { settings, home } = createSite();
  expect(findOnPath("sh", settings)).toMatch(/^\/.*\/sh$/);
  expect(findOnPath("/bin/sh", settings)).toBe("/bin/sh");
  for (const command of ["no-such-program", "./.env", home, ""]) expect(findOnPath(command, settings)).toBeUndefined();
});
