// Installs the real agents into a scratch folder, then runs their tests with no network but loopback.
// Usage: npm run test:agents [claude codex gemini opencode droid] [NAME.offline.ts]
// BOBBIN_AGENTS_DIR moves the folder, BOBBIN_BUILD names a build other than dist/, and BOBBIN_SHOW_THREAD=1 prints
// each thread.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = dirname(fileURLToPath(import.meta.url));
const root = join(here, "../..");
const packages = JSON.parse(readFileSync(join(here, "versions.json"), "utf8"));
const scratch = resolve(process.env.BOBBIN_AGENTS_DIR ?? join(root, "node_modules/.cache/bobbin-agents"));
const files = process.argv.slice(2).filter((word) => word.endsWith(".ts"));
const named = process.argv.slice(2).filter((word) => !files.includes(word));
const ids = named.length > 0 ? named : Object.keys(packages);

function fail(message) {
  console.error(message);
  process.exit(1);
}

function install(id) {
  const [, name, version] = /^(.+)@(.+)$/.exec(packages[id]);
  const manifest = join(scratch, id, "node_modules", name, "package.json");
  if (existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).version === version) return;
  console.log(`Installing ${packages[id]} into ${join(scratch, id)}`);
  const flags = ["--prefix", join(scratch, id), "--save-exact", "--no-audit", "--no-fund"];
  if (spawnSync("npm", ["install", ...flags, packages[id]], { stdio: "inherit" }).status !== 0) {
    fail(`Could not install ${packages[id]}.`);
  }
}

/** Some agents send telemetry, and none may find a real login. */
function offline(command) {
  const unshare = process.getuid?.() === 0 ? ["--net"] : ["--net", "--map-root-user"];
  const env = {
    PATH: [dirname(process.execPath), "/usr/bin", "/bin", "/usr/sbin", "/sbin"].join(":"),
    HOME: join(scratch, "home"),
    TMPDIR: tmpdir(),
    BOBBIN_AGENTS_DIR: scratch,
    BOBBIN_BUILD: resolve(process.env.BOBBIN_BUILD ?? join(root, "dist")),
    BOBBIN_AGENTS: ids.join(","),
    BOBBIN_SHOW_THREAD: process.env.BOBBIN_SHOW_THREAD ?? "",
  };
  mkdirSync(env.HOME, { recursive: true });
  const args = [...unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command];
  return spawnSync("unshare", args, { cwd: root, env, stdio: "inherit" }).status ?? 1;
}

const unknown = ids.find((id) => !Object.hasOwn(packages, id));
if (unknown) fail(`There is no agent "${unknown}". Choose from: ${Object.keys(packages).join(", ")}.`);
if (offline(["true"]) !== 0) fail("These tests need Linux with `unshare`, `ip`, and the right to make a namespace.");
for (const id of ids) install(id);
const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config", join(here, "vitest.config.ts")];
process.exit(offline([process.execPath, ...vitest, ...files]));
