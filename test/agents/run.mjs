// Installs the real agents and a Node that they run on, then runs their tests with no network but loopback.
// Usage: npm run test:agents [claude codex gemini opencode droid] [NAME.offline.ts]
// BOBBIN_BUILD names a build other than dist/, and BOBBIN_SHOW_THREAD=1 prints each thread.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { AGENTS, installAgent, installNode, PROGRAMS } from "../support/programs.mjs";

const here = dirname(fileURLToPath(import.meta.url));
const root = join(here, "../..");
const files = process.argv.slice(2).filter((word) => word.endsWith(".ts"));
const named = process.argv.slice(2).filter((word) => !files.includes(word));
const ids = named.length > 0 ? named : Object.keys(AGENTS);

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Some agents send telemetry, and none may find a real login. */
function offline(command) {
  const unshare = process.getuid?.() === 0 ? ["--net"] : ["--net", "--map-root-user"];
  const env = {
    PATH: [installNode(), "/usr/bin", "/bin", "/usr/sbin", "/sbin"].join(":"),
    HOME: join(PROGRAMS, "home"),
    TMPDIR: tmpdir(),
    NO_COLOR: process.env.NO_COLOR,
    BOBBIN_AGENTS_DIR: PROGRAMS,
    BOBBIN_BUILD: resolve(process.env.BOBBIN_BUILD ?? join(root, "dist")),
    BOBBIN_AGENTS: ids.join(","),
    BOBBIN_SHOW_THREAD: process.env.BOBBIN_SHOW_THREAD ?? "",
  };
  mkdirSync(env.HOME, { recursive: true });
  const args = [...unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command];
  return spawnSync("unshare", args, { cwd: root, env, stdio: "inherit" }).status ?? 1;
}

const unknown = ids.find((id) => !Object.hasOwn(AGENTS, id));
if (unknown) fail(`There is no agent "${unknown}". Choose from: ${Object.keys(AGENTS).join(", ")}.`);
if (offline(["true"]) !== 0) fail("These tests need Linux with `unshare`, `ip`, and the right to make a namespace.");
for (const id of ids) installAgent(id);
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", join(here, "vitest.config.ts")];
process.exit(offline(["node", ...vitest, ...files]));
