import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { launch, runToEnd } from "../cli/command.ts";
import { startBot } from "../support/bot.ts";

const CHECKOUT = join(import.meta.dirname, "../..");
/** Where Node has SQLite of its own, no install script is needed. */
const SCRIPTS = process.getBuiltinModule("node:sqlite") ? ["--ignore-scripts"] : [];

const SQLITE = join(CHECKOUT, "node_modules/better-sqlite3");
const SQLITE_VERSION = JSON.parse(readFileSync(join(SQLITE, "package.json"), "utf8")).version;
const prebuilds = mkdtempSync(join(tmpdir(), "bobbin-prebuilds-"));

// SQLite's install script compiles for minutes where it cannot download a binary, so it is offered the checkout's.
beforeAll(() => {
  const name = `better-sqlite3-v${SQLITE_VERSION}-node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  execFileSync("tar", ["-czf", join(prebuilds, `${name}.tar.gz`), "-C", SQLITE, "build/Release/better_sqlite3.node"]);
});
afterAll(() => rmSync(prebuilds, { recursive: true }));

async function shell(cwd, ...command) {
  const env = { ...process.env, npm_config_better_sqlite3_local_prebuilds: prebuilds };
  const { code, text } = await runToEnd(command, { cwd, env });
  expect(code, text).toBe(0);
  return text;
}

/** A project of its own, outside the checkout, with Bobbin as its one dependency. */
async function install(bot, ...args) {
  const project = join(bot.folder, "project");
  mkdirSync(project);
  const manifest = {
    private: true,
    allowScripts: { "better-sqlite3": true },
    overrides: { "better-sqlite3": SQLITE_VERSION },
  };
  writeFileSync(join(project, "package.json"), JSON.stringify(manifest));
  await shell(project, "npm", "install", "--no-audit", "--no-fund", ...args);

  const installed = join(project, "node_modules/bobbin");
  const files = readdirSync(installed, { recursive: true }).filter((file) => !file.startsWith("node_modules"));
  expect(files).toEqual(expect.arrayContaining(["LICENSE", "bobbin.schema.json", ".env.example"]));
  expect(files.filter((file) => /(^|\/)(bench|test|scripts)(\/|$)|\.ts$|^\.env$/.test(file))).toEqual([]);
  return join(project, "node_modules/.bin/bobbin");
}

/** Spawn, follow up, and stop cleanly on SIGTERM. */
async function doMainJob(bot, command) {
  const running = launch(command, { cwd: bot.folder, env: bot.env });
  await running.sees("Bobbin is online.");
  await bot.discord.online();
  const thread = await bot.spawned("first");
  bot.owner.say(thread, "second");
  await bot.shows(thread, "echo: second");
  running.child.kill("SIGTERM");
  expect(await running.exited).toBe(0);
  expect(running.text().trim().split("\n").map(JSON.parse).at(-1).level).toBeLessThan(50);
  expect(running.text()).toContain('"msg":"Stopping."');
}

async function tryInstalled(bot, bobbin) {
  await doMainJob(bot, [bobbin, "start"]);
  const place = { cwd: bot.folder, env: bot.env };
  expect(await runToEnd([bobbin, "doctor", "--deep"], place)).toMatchObject({ code: 0 });

  const demo = launch([bobbin, "demo", "--scripted", "--port", "0"], place);
  await demo.sees("http://127.0.0.1");
  const page = await fetch(/http:\/\/127\S+/.exec(demo.text())[0]);
  const parts = [...(await page.text()).matchAll(/(?:src|href)="([^"#:]+)"/g)];
  expect(parts.length).toBeGreaterThan(0);
  for (const [, part] of parts) expect((await fetch(new URL(part, page.url))).status, part).toBe(200);
}

test("the tarball installs and runs the main job", async () => {
  const bot = await startBot({ start: false, config: { acp: { enabled: false } } });
  await shell(CHECKOUT, "npm", "pack", "--pack-destination", bot.folder);
  const tarball = readdirSync(bot.folder).find((file) => file.endsWith(".tgz"));
  await tryInstalled(bot, await install(bot, join(bot.folder, tarball), ...SCRIPTS));
});

test("the last commit installs from a git URL and runs the main job", async () => {
  const bot = await startBot({ start: false, config: { acp: { enabled: false } } });
  await tryInstalled(bot, await install(bot, `git+${pathToFileURL(CHECKOUT)}`));
});

test("a built clone runs npm start without the development tools, and passes SIGTERM on", async () => {
  const bot = await startBot({ start: false });
  const clone = join(bot.folder, "clone");
  await shell(bot.folder, "git", "clone", "--quiet", CHECKOUT, clone);
  await shell(clone, "npm", "ci", "--ignore-scripts");
  await shell(clone, "npm", "run", "build");
  await shell(clone, "npm", "ci", "--omit=dev", ...SCRIPTS);
  expect(existsSync(join(clone, "node_modules/typescript"))).toBe(false);
  cpSync(join(bot.folder, "bobbin.json5"), join(clone, "bobbin.json5"));
  await doMainJob(bot, ["npm", "start", "--silent", "--no-update-notifier", "--prefix", clone]);
});
