import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

/** Gitea refuses to run as root. */
const NOBODY = 65534;
const START_ATTEMPTS = 600;
const USERS = ["bobbin", "maintainer", "stranger"];

const settingsFor = (folder, port) => `
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = warn
`;

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** A real Gitea on loopback, in a scratch folder. Gives its address, a token for each user, and bobbin's `narrow` one. */
export async function startGiteaServer(program) {
  const folder = mkdtempSync(join(tmpdir(), "bobbin-gitea-"));
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const port = await freePort();
  const config = join(folder, "app.ini");
  writeFileSync(config, settingsFor(folder, port));
  if (user.uid) for (const path of [folder, config]) chownSync(path, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, env: { HOME: folder, PATH: `${dirname(program)}:/usr/bin:/bin` } };
  const run = (...args) => execFileSync(program, ["--config", config, ...args], { ...options, encoding: "utf8" });

  run("migrate");
  const tokens = {};
  for (const name of USERS) {
    const account = ["--username", name, "--email", `${name}@example.com`, "--random-password"];
    const printed = run("admin", "user", "create", ...account, "--must-change-password=false", "--access-token");
    [tokens[name]] = /\b[0-9a-f]{40}\b/.exec(printed);
  }
  // The least that the docs ask for.
  const narrow = ["--token-name", "narrow", "--scopes", "write:repository,read:issue"];
  [tokens.narrow] = /\b[0-9a-f]{40}\b/.exec(run("admin", "user", "generate-access-token", "-u", "bobbin", ...narrow));
  const server = spawn(program, ["--config", config, "web"], { ...options, stdio: "ignore" });
  const exited = once(server, "exit");
  async function close() {
    server.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  const url = `http://127.0.0.1:${port}`;
  for (let attempt = 1; ; attempt++) {
    try {
      await fetch(`${url}/api/healthz`);
      return { url, tokens, close };
    } catch (cause) {
      if (attempt === START_ATTEMPTS || server.exitCode !== null) {
        await close();
        throw new Error("Gitea did not start.", { cause });
      }
      await delay(200);
    }
  }
}
