import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { loadSettings } from "../../src/config/load.ts";
import type { Settings } from "../../src/config/settings.ts";
import { processTable } from "../../src/workspace/processes/process-table.ts";
import { Processes } from "../../src/workspace/processes/processes.ts";

export const TOKEN = "made-up-token-for-tests";

export interface Site {
  /** The bot's folder, with `.env`, the config, `data/` and the workspace. */
  home: string;
  workspace: string;
  settings: Settings;
  processes: Processes;
}

export interface SiteOptions {
  /** From `home`. */
  workspace?: string;
  config?: object;
  env?: Record<string, string>;
}

/** A bot's folder that lasts for one test. */
export function createSite({ workspace = "project", config = {}, env = {} }: SiteOptions = {}): Site {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "bobbin-test-")));
  put(home, {
    ".env": `DISCORD_TOKEN=${TOKEN}\n`,
    "bobbin.json5": JSON.stringify({ agents: { defaults: { workspace } }, ...config }),
    "data/bobbin.db": "the database",
  });
  mkdirSync(join(home, workspace), { recursive: true });
  const settings = loadSettings(home, { PATH: process.env.PATH, HOME: home, BOBBIN_DATA_DIR: "data", ...env });
  const allPublic = async (_, branches) => new Map(branches.map((branch) => [branch, ""]));
  const processes = new Processes(settings, pino({ level: "silent" }), undefined, allPublic);
  onTestFinished(async () => {
    await processes.close();
    rmSync(home, { recursive: true, force: true });
  });
  return { home, workspace: join(home, workspace), settings, processes };
}

export function put(folder: string, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export function textOf(...path: string[]): string {
  return readFileSync(join(...path), "utf8");
}

export function git(cwd: string, ...args: string[]): string {
  return execFileSync("git", args, { cwd, env: { PATH: process.env.PATH }, encoding: "utf8", stdio: "pipe" }).trim();
}

export function createRepository(folder: string, files: Record<string, string> = { "a.txt": "one\n" }): void {
  put(folder, files);
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.com");
  commitAll(folder);
}

export function commitAll(folder: string): void {
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--message=Change");
}

export function isAlive(pid: number): boolean {
  return processTable.find(pid)?.zombie === false;
}
